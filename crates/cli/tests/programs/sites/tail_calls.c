// At -O2 these functions jump to what they call last, and so are not on the stack.
#include "sites.h"

APART void save(int fd) {
    write(fd, block, 3); // site: write=6 save
}

APART void save_indirectly(int fd) { save(fd); }

APART static void flush(FILE *stream) {
    fputs("hello", stream);
    fflush(stream); // site: write=5 flush
}

// Nothing tells which of its two jumps was taken, so its caller gets the bytes.
APART static void either(int fd, int is_first) {
    if (is_first) write(fd, block, 7);
    else pwrite(fd, block, 7, 0);
}

int main(void) {
    int fd = create("payload.dat");
    save(fd);
    save_indirectly(fd);
    flush(fdopen(fd, "a"));
    either(fd, 1); // site: write=7 main
    return 0;
}
