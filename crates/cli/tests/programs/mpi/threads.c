// MPI_THREAD_MULTIPLE, a fork, and a region.
#include "books.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 300 };
static MPI_Request requests[THREADS][2 * ROUNDS];
static pthread_barrier_t posted;

__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *);

// Each thread completes the requests of another.
static void *work(void *number) {
    int own = (long)number;
    char *room = in + own * ROUNDS * 100;
    for (int i = 0; i < ROUNDS; i++) {
        int size = 1 + (i + own) % 90;
        MPI_Request *pair = requests[own] + 2 * i;
        CALL(MPI_Irecv(room + 100 * i, 100, MPI_CHAR, MPI_ANY_SOURCE, own, WORLD, pair), size + previous);
        CALL(MPI_Isend(out, size + rank, MPI_CHAR, next, own, WORLD, pair + 1), to(next, size + rank));
    }
    pthread_barrier_wait(&posted);
    CALL(MPI_Waitall(2 * ROUNDS, requests[(own + 1) % THREADS], MPI_STATUSES_IGNORE));
    pthread_barrier_wait(&posted);
    // Here the threads race for the handles that the others have just given back.
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request request;
        CALL(MPI_Irecv(room, 1000, MPI_CHAR, rank, 10 + own, WORLD, &request), 100 << own);
        CALL(MPI_Send(out, 100 << own, MPI_CHAR, rank, 10 + own, WORLD), to(rank, 100 << own));
        wait_for(&request);
    }
    return NULL;
}

// The thread is gone when its request completes.
static void *post(void *request) {
    CALL(MPI_Irecv(in, 9999, MPI_CHAR, previous, 20, WORLD, request), 777);
    return NULL;
}

int main(void) {
    int level;
    pthread_t threads[THREADS];
    MPI_Request request;
    CALL(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level));
    MUST(level == MPI_THREAD_MULTIPLE);
    find_place(WORLD);
    pthread_barrier_init(&posted, NULL, THREADS);
    for (long i = 0; i < THREADS; i++) MUST(pthread_create(threads + i, NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    MUST(pthread_create(threads, NULL, post, &request) == 0 && pthread_join(*threads, NULL) == 0);

    // The child is no rank, and its parent's calls are not its own.
    pid_t child = fork();
    if (child == 0) _exit(0);
    MUST(status_of(child) == 0);

    if (nonius_region_begin) nonius_region_begin("exchange");
    CALL(MPI_Send(out, 777, MPI_CHAR, next, 20, WORLD), to(next, 777));
    CALL(MPI_Bcast(in + 9999, 1000, MPI_CHAR, 0, WORLD), 1000);
    if (nonius_region_end) nonius_region_end("exchange");
    wait_for(&request);
    return end();
}
