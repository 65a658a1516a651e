// Loops that stall on memory or on branches, each beside one that does not.
#include "work.h"

enum { SLOTS = 1 << 25, VALUES = 1 << 20 };

// Each load waits for the last. The steps of a linear congruence visit every slot, in no order.
static unsigned chase(unsigned slots, long steps) {
    unsigned *next = malloc(slots * sizeof *next), at = 0;
    MUST(next);
    for (unsigned i = 0; i < slots; i++) next[i] = (i * 1664525 + 1013904223) & (slots - 1);
    while (steps--) at = next[at];
    return at;
}

static unsigned add(long steps) {
    unsigned a = 1, b = 2, c = 3, d = 4;
    while (steps--) {
        a += 3, b += 5, c += 7, d += 9;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    }
    return a + b + c + d;
}

static unsigned branch(int is_random) {
    static char values[VALUES];
    unsigned taken = 0;
    for (int i = 0; i < VALUES; i++) values[i] = is_random ? rand() >> 8 & 1 : i < VALUES / 2;
    for (int round = 0; round < 50; round++)
        for (int i = 0; i < VALUES; i++)
            // The assembly keeps the branch, and gives it something to jump over.
            if (values[i]) __asm__ volatile("nop" : "+r"(taken));
    return taken;
}

int main(int argc, char **argv) {
    volatile unsigned result = is(argv[1], "chase") ? chase(SLOTS, 10000000)
                               : is(argv[1], "add") ? add(50000000)
                                                    : branch(is(argv[1], "random"));
    (void)result;
}
