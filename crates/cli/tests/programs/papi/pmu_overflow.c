// The standard pattern: each thread has its own set, which overflows every 200,000 cycles.
#include "sets.h"

#define THREADS 4
#define THRESHOLD 200000
// What a thread runs between an overflow and the pause, and between the resumption and its loop.
#define HANDLER_INSTRUCTIONS 400

static __thread int own_set = PAPI_NULL;
static __thread volatile long long calls, in_loop;

static void handler(int set, void *address, long long vector, void *context) {
    CHECK(set == own_set && vector == 2 && context != NULL);
    calls++;
    in_loop += (char *)address >= __start_spinning && (char *)address < __stop_spinning;
}

static void *count(void *length) {
    long long values[2], instructions = (long)length;
    OK(PAPI_create_eventset(&own_set));
    OK(PAPI_add_event(own_set, PAPI_TOT_INS));
    OK(PAPI_add_event(own_set, PAPI_TOT_CYC));
    OK(PAPI_overflow(own_set, PAPI_TOT_CYC, THRESHOLD, 0, handler));
    OK(PAPI_start(own_set));
    spin(instructions);
    OK(PAPI_stop(own_set, values));
    OK(PAPI_overflow(own_set, PAPI_TOT_CYC, 0, 0, handler));
    OK(PAPI_remove_event(own_set, PAPI_TOT_INS));
    OK(PAPI_remove_event(own_set, PAPI_TOT_CYC));
    OK(PAPI_destroy_eventset(&own_set));

    printf("%lld instructions, %lld cycles, %lld calls\n", values[0], values[1], calls);
    EQUAL(calls, values[1] / THRESHOLD);
    ABOUT(in_loop, calls - 1, 1);
    ABOUT(values[0], instructions, (calls + 5) * HANDLER_INSTRUCTIONS);
    return NULL;
}

int main(void) {
    start_library_with_pmu();
    OK(PAPI_thread_init(pthread_self));
    pthread_t threads[THREADS];
    for (long at = 0; at < THREADS; at++) pthread_create(&threads[at], NULL, count, (void *)((at + 1) * 10000000));
    for (int at = 0; at < THREADS; at++) pthread_join(threads[at], NULL);
}
