// Touches a buffer many times: a `fresh` one or the `same`, or a file that is `evicted` or `cached`.
#include "work.h"
#include <sys/mman.h>

enum { BYTES = 4 << 20 };

static void touch(volatile char *buffer, int writes) {
    for (long at = 0, page = getpagesize(); at < BYTES; at += page)
        if (writes) buffer[at] = 1;
        else (void)buffer[at];
}

static void memory(int is_fresh) {
    char *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(buffer != MAP_FAILED);
    madvise(buffer, BYTES, MADV_NOHUGEPAGE);
    for (int round = 0; round < 100; round++) {
        touch(buffer, 1);
        if (is_fresh) MUST(madvise(buffer, BYTES, MADV_DONTNEED) == 0);
    }
}

static void file(const char *path, int is_evicted) {
    int fd = create(path);
    for (int at = 0; at < BYTES; at += sizeof block) put(fd, sizeof block);
    MUST(fsync(fd) == 0);
    for (int round = 0; round < 6; round++) {
        if (is_evicted) MUST(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
        char *buffer = mmap(NULL, BYTES, PROT_READ, MAP_SHARED, fd, 0);
        MUST(buffer != MAP_FAILED && madvise(buffer, BYTES, MADV_RANDOM) == 0);
        touch(buffer, 0);
        munmap(buffer, BYTES);
    }
}

int main(int argc, char **argv) {
    if (is(argv[1], "fresh") || is(argv[1], "same")) memory(is(argv[1], "fresh"));
    else file("data", is(argv[1], "evicted"));
}
