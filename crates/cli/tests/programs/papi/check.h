// Checks for the PAPI test programs. A program passes by exiting with 0.
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                           \
    do {                                                                           \
        if (!(condition)) {                                                        \
            fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                               \
        }                                                                          \
    } while (0)

// For integers and pointers. Each side is evaluated once, the actual one first.
#define EQUAL(actual, expected)                                                              \
    do {                                                                                     \
        long long actual_ = (long long)(actual);                                             \
        long long expected_ = (long long)(expected);                                         \
        if (actual_ != expected_) {                                                          \
            fprintf(stderr, "%s:%d: %s is %lld, but %s is %lld\n", __FILE__, __LINE__,       \
                    #actual, actual_, #expected, expected_);                                 \
            exit(1);                                                                         \
        }                                                                                    \
    } while (0)

// Names what is missing. That fails in CI, unless the text has the word "hardware" or "PMU".
#define SKIP(needed)  \
    do {              \
        puts(needed); \
        exit(77);     \
    } while (0)

#endif
