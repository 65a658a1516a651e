// traced mixed: threads, a child, regions and a storm of signals, each with I/O.
// traced flood COUNT: prints a line, waits for the file `go`, and makes COUNT writes.
// traced scribble SEED: writes random words over the shared memory of events.
#include "common.h"
#include <pthread.h>
#include <sys/time.h>

__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *),
    papiex_start(int, const char *), papiex_accum(int), papiex_stop(int);

static int sink;

// Handlers may make 16 calls during one of their thread's. A stalled machine would run more.
static volatile sig_atomic_t allowance;

static void on_signal(int number) {
    if (allowance-- > 0) (void)!write(sink, block, 3);
}

static void *work(void *count) {
    for (long i = 0; i < (long)count; i++) {
        nonius_region_begin("step");
        put(sink, 1 + i % 5);
        nonius_region_end("step");
    }
    return NULL;
}

static void mixed(void) {
    pthread_t threads[3];
    papiex_start(7, "all");
    for (int round = 0; round < 2; round++) {
        for (long i = 0; i < 3; i++) MUST(pthread_create(threads + i, NULL, work, (void *)(4000 * i)) == 0);
        for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
        papiex_accum(7);
    }
    pid_t child = fork();
    if (child == 0) {
        append_payload(100);
        MUST(open("absent", O_RDONLY) < 0);
        execlp("cat", "cat", "payload.dat", NULL);
    }
    MUST(status_of(child) == 0);
    papiex_stop(7);
    // Each descriptor has tallies of its own, which are gone before its events are read.
    for (int i = 0; i < 500; i++) append_payload(10);
    signal(SIGALRM, on_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 40}, {0, 40}}, NULL);
    for (int i = 0; i < 60000; i++) allowance = 16, put(sink, 1);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void scribble(void) {
    char line[512];
    unsigned long *start, *end;
    work((void *)20000);
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        if (!strstr(line, "SYSV") || sscanf(line, "%p-%p", (void **)&start, (void **)&end) != 2) continue;
        // The spool is the largest. Small numbers pass more checks than large ones.
        for (int i = 0; end - start > 1 << 24 && i < 30000; i++)
            start[i % 2 ? random() % 300000 : random() % 70 * 4096 + random() % 6] = random() * random() >> random() % 64;
    }
    work((void *)20000);
}

int main(int argc, char **argv) {
    sink = create("/dev/null");
    if (is(argv[1], "mixed")) return mixed(), 0;
    if (is(argv[1], "scribble")) return srandom(atoi(argv[2])), scribble(), 0;
    dprintf(1, "ready\n");
    while (access("go", F_OK) != 0) usleep(5000);
    for (long i = atol(argv[2]); i > 0; i--) put(sink, 1);
    dprintf(1, "done\n");
}
