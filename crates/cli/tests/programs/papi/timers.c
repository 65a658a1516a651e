// Each timer lies between two readings of the clock that it stands for.
#include "sets.h"

#include <time.h>

static long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// `per_microsecond` is the timer's rate.
static void follows(long long (*timer)(void), clockid_t clock, long long per_microsecond) {
    long long outer = now(clock), steps = timer(), inner = now(clock);
    spin(2000000), usleep(20000);
    inner = now(clock) - inner, steps = timer() - steps, outer = now(clock) - outer;
    long long least = inner * per_microsecond / 1000 - 1, most = outer * per_microsecond / 1000 + 1;
    CHECK(least > 0);
    ABOUT(steps, least, most - least);
}

static void *spin_apart(void *used) {
    spin(2000000);
    long long before = now(CLOCK_THREAD_CPUTIME_ID), own = PAPI_get_virt_nsec();
    ABOUT(own, before, now(CLOCK_THREAD_CPUTIME_ID) - before);
    return used;
}

int main(void) {
    // They work before the library is initialised.
    ABOUT(PAPI_get_real_usec() / 1000000, time(NULL) - 60, 120);
    CHECK(PAPI_get_real_cyc() > 0 && PAPI_get_virt_cyc() > 0);
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    int megahertz = PAPI_get_hardware_info()->cpu_max_mhz;
    CHECK(megahertz >= 100);
    EQUAL(PAPI_get_opt(PAPI_CLOCKRATE, NULL), megahertz);
    follows(PAPI_get_real_nsec, CLOCK_MONOTONIC, 1000);
    follows(PAPI_get_real_usec, CLOCK_MONOTONIC, 1);
    follows(PAPI_get_real_cyc, CLOCK_MONOTONIC, megahertz);
    follows(PAPI_get_virt_nsec, CLOCK_THREAD_CPUTIME_ID, 1000);
    follows(PAPI_get_virt_usec, CLOCK_THREAD_CPUTIME_ID, 1);
    follows(PAPI_get_virt_cyc, CLOCK_THREAD_CPUTIME_ID, megahertz);
    pthread_t thread;
    pthread_create(&thread, NULL, spin_apart, NULL), pthread_join(thread, NULL);
    return 0;
}
