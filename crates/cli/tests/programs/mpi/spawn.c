// Starts a copy of itself, which is rank 0 of another world, and sends it 40 bytes.
#include <mpi.h>

int main(int argc, char **argv) {
    int data[20] = {0};
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
        MPI_Send(data, 10, MPI_INT, 0, 0, other);
    } else {
        MPI_Recv(data, 20, MPI_INT, MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
