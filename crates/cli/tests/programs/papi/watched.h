// Words at fixed addresses, whose stores breakpoints count exactly. Include it first.
#include "sets.h"

#include <dirent.h>

#define WORDS ((volatile long *)0x20000000)
#define WORD_0 "mem:0x20000000/8:w"
#define WORD_1 "mem:0x20000008/8:w"
#define WORD_2 "mem:0x20000010/8:w"

static inline void map_words(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    EQUAL(mmap((void *)WORDS, 4096, PROT_READ | PROT_WRITE, flags, -1, 0), WORDS);
}

static inline void store(int word, int times) {
    while (times--) WORDS[word] = times;
}

static inline int descriptors(void) {
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    while (readdir(directory)) count++;
    closedir(directory);
    return count;
}

// It asks in a child, so that the library here stays uninitialised.
static inline void need_breakpoints(void) {
    int status;
    if (fork() == 0) _exit(PAPI_library_init(PAPI_VER_CURRENT) < 0 || PAPI_query_named_event(WORD_0) != PAPI_OK);
    CHECK(wait(&status) > 0 && WIFEXITED(status));
    if (status != 0) SKIP("hardware breakpoints");
    map_words();
}
