// Work whose CPU time does not depend on the machine's speed or load.
#include "../common.h"

static inline long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

// A virtual machine can stall, and that is a real imbalance, so the test has to know.
static inline void admit_excess(long ns) {
    if (ns > 20000000) fprintf(stderr, "the work was disturbed by %ld ns\n", ns);
}

static inline void compute(long ms) {
    long end = cpu_ns() + ms * 1000000;
    while (cpu_ns() < end)
        for (volatile int i = 0; i < 20000; i++) {}
    admit_excess(cpu_ns() - end);
}

static inline void rest(long ms) {
    long end = now_ns() + ms * 1000000;
    usleep(1000 * ms);
    admit_excess(now_ns() - end);
}
