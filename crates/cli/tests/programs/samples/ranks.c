// Rank 0 computes in `even` and rank 1 in `odd`.
#include <mpi.h>
#include <time.h>

#define SPIN for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) for (volatile int i = 0; i < 500000; i++)

__attribute__((noinline)) void even(void) { SPIN; }
__attribute__((noinline)) void odd(void) { SPIN; }

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) even();
    else odd();
    MPI_Finalize();
}
