// team compute|sleep|openmp MS...: one thread for each time. Prints the id of the first.
// flags: -fopenmp
#include "work.h"
#include <omp.h>
#include <pthread.h>

static pthread_barrier_t start;
static int sleeps;

static void *work(void *ms) {
    pthread_barrier_wait(&start);
    if (sleeps) rest(atoi(ms));
    else compute(atoi(ms));
    return (void *)syscall(SYS_gettid);
}

int main(int argc, char **argv) {
    int count = argc - 2;
    char **times = argv + 2;
    void *tids[count];
    sleeps = is(argv[1], "sleep");
    pthread_barrier_init(&start, NULL, count);
    if (is(argv[1], "openmp")) {
#pragma omp parallel num_threads(count)
        tids[omp_get_thread_num()] = work(times[omp_get_thread_num()]);
    } else {
        pthread_t threads[count];
        for (int i = 0; i < count; i++) MUST(pthread_create(&threads[i], NULL, work, times[i]) == 0);
        for (int i = 0; i < count; i++) pthread_join(threads[i], &tids[i]);
    }
    printf("%ld\n", (long)tids[0]);
}
