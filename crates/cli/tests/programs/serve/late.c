// Rank 1 sends five messages, each 20 ms after rank 0 has said that it is about to wait for it.
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv) {
    static char message[100];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 5; i++) {
        if (rank == 0) {
            MPI_Sendrecv(NULL, 0, MPI_CHAR, 1, 0, message, 100, MPI_CHAR, 1, 1, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(NULL, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            usleep(20000);
            MPI_Send(message, 100, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
        }
    }
    return MPI_Finalize();
}
