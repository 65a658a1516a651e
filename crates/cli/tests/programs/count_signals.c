// count_signals NUMBER: prints "ready", waits for that signal and then half a second for
// repeats, and prints how many came.
#include "common.h"
#include <time.h>

static volatile sig_atomic_t received;

static void count(int number) {
    (void)number;
    received++;
}

int main(int argc, char **argv) {
    MUST(argc == 2 && signal(atoi(argv[1]), count) != SIG_ERR);
    alarm(120);
    puts("ready");
    fflush(stdout);
    // Spinning takes the signal at once, so that a repeat cannot merge with it.
    while (!received) {}
    struct timespec left = {0, 500000000};
    while (nanosleep(&left, &left) != 0) {}
    printf("received %d\n", received);
    return 0;
}
