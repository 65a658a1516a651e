// Writes 10 bytes of payload.dat, and then has the bug that its argument names, or none.
#include "../common.h"
#include <pthread.h>

static volatile int shared;
static int ends[2], has_raced;

static void *overflow(void *unused) {
    char *volatile small = malloc(4);
    MUST(read(open("/dev/zero", O_RDONLY), small, 5) == 5);
    return unused;
}

static void *leak(void *unused) {
    void *volatile lost = malloc(77);
    lost = unused;
    return lost;
}

static void *race(void *unused) {
    shared = 1;
    __atomic_store_n(&has_raced, 1, __ATOMIC_RELAXED);
    return unused;
}

// No bug: the pipe orders the two threads, which a race detector knows only if it sees the calls.
static void *hand_over(void *unused) {
    shared++;
    MUST(write(ends[1], "", 1) == 1);
    return unused;
}

int main(int count, char **words) {
    MUST(count == 2 && pipe(ends) == 0);
    append_payload(10);
    const char *bug = words[1];
    void *(*routine)(void *) =
        is(bug, "overflow") ? overflow : is(bug, "leak") ? leak : is(bug, "race") ? race : hand_over;
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, routine, NULL) == 0);
    if (routine == hand_over) MUST(read(ends[0], block, 1) == 1);
    // This orders nothing, but lets the other thread come first. A sleep would be in the report.
    while (routine == race && !__atomic_load_n(&has_raced, __ATOMIC_RELAXED)) sched_yield();
    shared = 2;
    MUST(pthread_join(thread, NULL) == 0);
    return 0;
}
