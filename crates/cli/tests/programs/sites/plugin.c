// Built twice, into libraries that have their calls at the same offsets.
#include "sites.h"

// At -O2 it is reached through a stub, and jumps to write.
APART ssize_t save(int fd) {
    return write(fd, block, 13); // site: write=52 save
}

#ifdef FIRST
int run(int fd, FILE *stream) {
    save(fd);
    return write(fd, block, 3) // site: write=6 run
        + fwrite(block, 1, 5, stream); // site: write=10 run
}
#else
int run(int fd, FILE *stream) {
    save(fd);
    return write(fd, block, 7) // site: write=14 run
        + fwrite(block, 1, 11, stream); // site: write=22 run
}
#endif
