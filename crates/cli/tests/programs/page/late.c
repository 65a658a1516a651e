// Two ranks, of which the second sends late. The first also writes a file of each name given.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static char data[4096];

static void write_file(const char *path, int blocks) {
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    for (int block = 0; block < blocks; block++) {
        if (write(file, data, 1024) != 1024) _exit(99);
    }
    close(file);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 3; round++) {
        if (rank == 0) {
            MPI_Recv(data, sizeof data, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            usleep(300000);
            MPI_Send(data, sizeof data, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        }
    }
    if (rank == 0) {
        for (int at = 1; at < argc; at++) write_file(argv[at], 5);
        for (int number = 1; number <= 30; number++) {
            char name[32];
            snprintf(name, sizeof name, "part%d.dat", number);
            write_file(name, number);
        }
    }
    return MPI_Finalize();
}
