// Rank 0 waits at once for three sends that are over, and for one that rank 1 receives late.
#include <mpi.h>
#include <unistd.h>

int main(void) {
    int rank, word = 0;
    MPI_Request requests[4];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) usleep(100000);
    for (int i = 0; i < 4; i++) {
        if (rank == 0) (i == 1 ? MPI_Issend : MPI_Isend)(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, requests + i);
        if (rank == 1) MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0) MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
