// Calls of the C library: plain, inlined, through stdio, and from awkward frames.
#include "sites.h"
#include <alloca.h>

static int fd;
static FILE *stream;

INLINED void inner(void) {
    PUT(fd, 3); // site: write=6 inner
}

INLINED void outer(void) {
    inner();
    PUT(fd, 5); // site: write=10 outer
}

APART static void alternate(void) {
    for (int turn = 0; turn < 100; turn++) {
        MUST(fwrite(block, 1, 7, stream) == 7); // site: write=700 alternate
        MUST(fwrite(block, 1, 11, stream) == 11); // site: write=1100 alternate
    }
}

// The depth of the stack changes from call to call.
APART static void with_alloca(int size) {
    char *space = alloca(size);
    memset(space, 'a', size);
    MUST(fwrite(space, 1, 13, stream) == 13); // site: write=260 with_alloca
    MUST(fprintf(stream, "%.*s", 17, space) == 17); // site: write=340 with_alloca
}

APART static int descend(int depth) {
    if (depth > 0) MUST(descend(depth - 1) == depth - 1);
    if (depth % 100 == 0) MUST(fwrite(block, 1, 19, stream) == 19); // site: write=114 descend
    return depth;
}

// The bytes reach the kernel on the line that flushes them.
APART static void buffered(void) {
    FILE *file = fopen("payload.dat", "a");
    fprintf(file, "%23d", 1);
    fflush(file); // site: write=23 buffered
    fprintf(file, "%29d", 1);
    MUST(fclose(file) == 0); // site: write=29 buffered
}

// With _FORTIFY_SOURCE, these are inline functions of the system's headers.
APART static void read_back(size_t size) {
    char buffer[64];
    MUST(pread(fd, buffer, size, 0) == 31); // site: read=31 read_back
    FILE *file = fopen("payload.dat", "r");
    setvbuf(file, block, _IOFBF, 512);
    MUST(fread(buffer, 1, size, file) == size); // site: read=512 read_back
}

int main(void) {
    fd = create("payload.dat");
    stream = fopen("payload.dat", "a");
    setvbuf(stream, NULL, _IONBF, 0);
    PUT(fd, 2); // site: write=2 main
    outer();
    outer();
    alternate();
    for (int turn = 1; turn <= 20; turn++) with_alloca(32 * turn);
    descend(500);
    buffered();
    read_back(31);
}
