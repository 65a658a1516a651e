// What the test programs share. Include it first.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Status 99 means that the test program itself went wrong.
#define MUST(condition) do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: %s: %m\n", __FILE__, __LINE__, #condition); \
            _exit(99); \
        } \
    } while (0)

static char block[1 << 16];

static inline int is(const char *a, const char *b) { return strcmp(a, b) == 0; }

static inline int create(const char *path) {
    int fd = open(path, O_RDWR | O_CREAT | O_APPEND, 0644);
    MUST(fd >= 0);
    return fd;
}

static inline void put(int fd, size_t size) { MUST(write(fd, block, size) == (ssize_t)size); }

static inline void append_payload(size_t size) {
    int fd = create("payload.dat");
    put(fd, size);
    close(fd);
}

static inline int status_of(pid_t child) {
    int status;
    MUST(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static inline long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}
