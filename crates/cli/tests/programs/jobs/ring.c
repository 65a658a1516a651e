// Each rank passes 1,000 bytes to the next, and writes 100 bytes for each rank up to its own.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char out[1000], in[1000];
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Sendrecv(out, sizeof out, MPI_CHAR, (rank + 1) % size, 0, in, sizeof in, MPI_CHAR,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    FILE *file = fopen("payload.dat", "a");
    fwrite(in, 100, rank + 1, file);
    fclose(file);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) printf("%d ranks\n", size);
    return MPI_Finalize();
}
