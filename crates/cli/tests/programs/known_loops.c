// For aarch64. The main thread, three others and a forked child each run a loop of known length.
// Their thread ids and those lengths in instructions are printed by the main thread and the child,
// since a thread's first walk of a stack is a cost of its I/O, not of counting it. Afterwards
// `known_loops kill` dies by SIGKILL, and `known_loops PROGRAM` runs that program in a child.
#include "common.h"
#include <pthread.h>

static void *loop(void *millions) {
    long instructions = (long)millions * 1000000, rounds = instructions / 2;
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc");
    return (void *)(long)gettid();
}

static int print(void *tid, long millions) { return dprintf(1, "%ld %ld000000\n", (long)tid, millions) < 0; }

int main(int argc, char **argv) {
    pthread_t thread[3];
    for (long i = 0; i < 3; i++) MUST(pthread_create(&thread[i], NULL, loop, (void *)(40 + 20 * i)) == 0);
    // The longest, because the main thread also loads the program.
    print(loop((void *)120), 120);
    for (long i = 0; i < 3; i++) {
        void *tid;
        MUST(pthread_join(thread[i], &tid) == 0 && print(tid, 40 + 20 * i) == 0);
    }
    pid_t child = fork();
    if (child == 0) _exit(print(loop((void *)50), 50));
    MUST(status_of(child) == 0);
    if (argc == 1) return 0;
    if (is(argv[1], "kill")) raise(SIGKILL);
    if ((child = fork()) == 0) MUST(execlp(argv[1], argv[1], NULL) == 0);
    return status_of(child);
}
