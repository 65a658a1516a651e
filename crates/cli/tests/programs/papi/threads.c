// The threads that the library knows, their storage and locks, and forks among busy threads.
#include "sets.h"

#define THREADS 4

static pthread_barrier_t step;
static volatile long guarded, stop;

static void *member(void *own) {
    void *kept = own;
    OK(PAPI_register_thread());
    CHECK(PAPI_thread_id() == pthread_self());
    CHECK(PAPI_get_thr_specific(PAPI_USR2_TLS, &kept) == PAPI_OK && kept == NULL);
    OK(PAPI_set_thr_specific(PAPI_USR2_TLS, (void *)pthread_self()));
    for (int round = 0; round < 20000; round++) {
        OK(PAPI_lock(PAPI_USR1_LOCK));
        guarded++;
        OK(PAPI_unlock(PAPI_USR1_LOCK));
    }
    pthread_barrier_wait(&step), pthread_barrier_wait(&step);
    OK(PAPI_unregister_thread());
    EQUAL(PAPI_unregister_thread(), PAPI_EMISC);
    return NULL;
}

static int known_threads(void) {
    int count = 1;
    OK(PAPI_list_threads(NULL, &count));
    return count;
}

static void *churn(void *unused) {
    while (!stop) {
        int set = SET(FAULTS, CLOCK);
        OK(PAPI_start(set));
        current(set), stopped(set), discard(set);
    }
    return unused;
}

int main(void) {
    start_library();
    OK(PAPI_thread_init(pthread_self));
    EQUAL(PAPI_is_initialized(), PAPI_LOW_LEVEL_INITED | PAPI_THREAD_LEVEL_INITED);
    OK(PAPI_set_thr_specific(PAPI_USR2_TLS, (void *)pthread_self()));
    pthread_t threads[THREADS];
    pthread_barrier_init(&step, NULL, THREADS + 1);
    for (int round = 1; round <= 2; round++) {
        for (int at = 0; at < THREADS; at++) pthread_create(&threads[at], NULL, member, threads);
        pthread_barrier_wait(&step);
        unsigned long ids[THREADS + 2];
        void *values[THREADS + 2];
        PAPI_all_thr_spec_t all = {THREADS + 2, ids, values};
        OK(PAPI_get_thr_specific(PAPI_USR2_TLS | PAPI_TLS_ALL_THREADS, (void **)&all));
        CHECK(all.num == THREADS + 1 && known_threads() == THREADS + 1);
        for (int at = 0; at < all.num; at++) CHECK((void *)ids[at] == values[at]);
        pthread_barrier_wait(&step);
        for (int at = 0; at < THREADS; at++) pthread_join(threads[at], NULL);
        EQUAL(guarded, round * THREADS * 20000);
        EQUAL(known_threads(), 1);
    }

    for (int at = 0; at < 2; at++) pthread_create(&threads[at], NULL, churn, NULL);
    for (int round = 0; round < 20; round++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            EQUAL(known_threads(), 1);
            int set = SET(FAULTS, "minor-faults:u");
            OK(PAPI_start(set));
            touch(10);
            _exit(stopped(set) < 10);
        }
        await_success(child);
    }
    // A cancellation must not unwind through the library.
    pthread_cancel(threads[0]);
    usleep(20000);
    stop = 1;
    for (int at = 0; at < 2; at++) pthread_join(threads[at], NULL);
}
