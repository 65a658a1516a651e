// Rank 1 takes three times as long over each step, and the others wait for its message.
// Each prints its number, and its own measure of the time in all, in MPI and in receiving.
#include "../common.h"
#include <mpi.h>

#define TIMED(sum, call) ({ long before = now_ns(); MUST(call == MPI_SUCCESS); sum += now_ns() - before; })

int main(void) {
    int rank, word = 0;
    long other = 0, receiving = 0;
    MPI_Init(NULL, NULL);
    long start = now_ns();
    TIMED(other, MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    for (int step = 0; step < 4; step++) {
        MPI_Request request;
        usleep(rank == 1 ? 240000 : 80000);
        if (rank == 0) TIMED(receiving, MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        if (rank == 2) TIMED(receiving, MPI_Irecv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request));
        if (rank == 2) TIMED(receiving, MPI_Wait(&request, MPI_STATUS_IGNORE));
        for (int peer = 0; rank == 1 && peer < 3; peer += 2)
            TIMED(other, MPI_Send(&word, 1, MPI_INT, peer, 0, MPI_COMM_WORLD));
    }
    long elapsed = now_ns() - start;
    MPI_Finalize();
    printf("%d %ld %ld %ld\n", rank, elapsed, other + receiving, receiving);
    // Time after MPI_Finalize is no part of the figures.
    usleep(rank ? 0 : 200000);
    return 0;
}
