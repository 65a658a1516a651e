// Each step's barrier is called by another thread, and rank 0 is late for all.
// Each rank prints its number, and its own measure of the time in all and in MPI.
#include "../common.h"
#include <mpi.h>
#include <pthread.h>

static int rank;
static long in_mpi;

static void *step(void *unused) {
    usleep(rank ? 10000 : 100000);
    long before = now_ns();
    MPI_Barrier(MPI_COMM_WORLD);
    in_mpi += now_ns() - before;
    return NULL;
}

int main(void) {
    int level;
    pthread_t thread;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    long start = now_ns();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 5; i++) MUST(!pthread_create(&thread, NULL, step, NULL) && !pthread_join(thread, NULL));
    long elapsed = now_ns() - start;
    MPI_Finalize();
    printf("%d %ld %ld\n", rank, elapsed, in_mpi);
}
