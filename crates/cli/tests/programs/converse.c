// Answers each line from the terminal with the number of interrupts so far. "quit" ends it.
#include "common.h"

static volatile sig_atomic_t interrupts;

static void count(int number) {
    (void)number;
    interrupts++;
    MUST(write(1, "interrupted\n", 12) == 12);
}

int main(void) {
    signal(SIGINT, count);
    printf("pid %d, foreground %d\n", getpid(), tcgetpgrp(0) == getpgrp());
    char line[100];
    while (scanf("%99s", line) == 1 && !is(line, "quit"))
        printf("heard %s after %d interrupts\n", line, interrupts);
    return 4;
}
