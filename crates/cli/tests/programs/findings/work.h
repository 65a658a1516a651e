// Work whose CPU time does not depend on the machine's speed or load.
#include "../common.h"

static inline long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline void compute(long ms) {
    for (long end = cpu_ns() + ms * 1000000; cpu_ns() < end;)
        for (volatile int i = 0; i < 20000; i++) {}
}
