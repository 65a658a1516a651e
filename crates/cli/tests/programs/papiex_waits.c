// Locks 64 KB of memory. Then one thread sleeps, four each make a call that synchronises, and the
// main thread prints the nanoseconds that each measured around its call.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <time.h>

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static _Atomic int is_waiting;
static const struct timespec pause_time = {0, 50000000};

static long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int times_out_on_semaphore(void) {
    int set = semget(IPC_PRIVATE, 1, 0600);
    int result = semtimedop(set, &(struct sembuf){.sem_op = -1}, 1, &pause_time), error = errno;
    semctl(set, 0, IPC_RMID);
    return result == -1 && error == EAGAIN;
}

static void *wait_in(void *which) {
    long start = now(CLOCK_MONOTONIC), end = now(CLOCK_REALTIME) + 2 * pause_time.tv_nsec;
    struct timespec deadline = {end / 1000000000, end % 1000000000};
    int is_right = 1;
    is_waiting = 1;
    switch ((long)which) {
    case 0: nanosleep(&pause_time, 0); break;
    case 1: is_right = pthread_mutex_timedlock(&held, &deadline) == ETIMEDOUT; break;
    case 2: is_right = pthread_mutex_lock(&held) == 0; break;
    case 3: is_right = pthread_barrier_wait(&barrier) <= 0; break;
    case 4: is_right = times_out_on_semaphore(); break;
    }
    return (void *)(is_right ? now(CLOCK_MONOTONIC) - start : -1);
}

int main(void) {
    if (mlock(mmap(0, 65536, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 65536)) return 99;
    pthread_mutex_lock(&held);
    pthread_barrier_init(&barrier, 0, 2);
    for (long which = 0; which < 5; which++) {
        pthread_t thread;
        void *waited;
        is_waiting = 0;
        pthread_create(&thread, 0, wait_in, (void *)which);
        do nanosleep(&pause_time, 0);
        while (!is_waiting);
        if (which == 2) pthread_mutex_unlock(&held);
        if (which == 3) pthread_barrier_wait(&barrier);
        pthread_join(thread, &waited);
        printf("%ld ", (long)waited);
    }
}
