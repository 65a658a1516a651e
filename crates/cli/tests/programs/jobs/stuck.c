// Ranks 0 and 1 wait for messages that never come. Once they do, rank 2 does what the argument
// says: "crash", "abort", "err" in a call, or "hang", which prints a line and waits too.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, word = 0;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    // One call both tells rank 2 and waits, so rank 2 knows that they are in it.
    if (rank < 2)
        MPI_Sendrecv(&rank, 1, MPI_INT, 2, 0, &word, 1, MPI_INT, 2, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // waits
    for (int other = 0; other < 2; other++)
        MPI_Recv(&word, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // last
    if (!strcmp(argv[1], "crash")) raise(SIGSEGV);
    if (!strcmp(argv[1], "abort")) MPI_Abort(MPI_COMM_WORLD, 7); // aborts
    if (!strcmp(argv[1], "err")) MPI_Send(&word, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); // errs
    puts("stuck");
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD); // hangs
    return MPI_Finalize();
}
