// Sleeps, then holds 64 MiB while it computes, then writes 3 MiB.
#include "common.h"

char *volatile memory;

int main(void) {
    usleep(300000);
    memory = malloc(64 << 20);
    memset(memory, 1, 64 << 20);
    while (clock() < CLOCKS_PER_SEC / 2) {}
    int fd = create("payload.dat");
    for (int turn = 0; turn < 48; turn++) put(fd, sizeof block);
}
