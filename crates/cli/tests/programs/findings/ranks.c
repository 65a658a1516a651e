// Each fault in the use of MPI, and the same work done well. Sleep stands for work, because it takes
// as long on a crowded machine.
#include "work.h"
#include <mpi.h>

enum { STEPS = 5 };
static int rank;

static void reduce(int work_ms) {
    for (int step = 0, sum; step < STEPS; step++) {
        rest(work_ms);
        MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // place: reduce
    }
}

static void pass(int count, int size, int work_ms) {
    for (int i = 0; i < count; i++) {
        if (work_ms) rest(work_ms);
        if (rank == 1) MPI_Send(block, size, MPI_CHAR, 0, 0, MPI_COMM_WORLD); // place: send
        if (rank == 0) MPI_Recv(block, size, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // place: receive
    }
}

// Rank 1 works after its send, which is too large to be buffered, and rank 0 before its receive.
static void bulk(int work_ms) {
    static char data[1 << 20];
    for (int step = 0; step < STEPS; step++) {
        if (rank == 1) MPI_Send(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
        rest(work_ms);
        if (rank == 0) MPI_Recv(data, sizeof data, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // place: bulk
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    // The milliseconds of a step in rank 1, and in the others.
    int work_ms = atoi(argv[rank == 1 ? 2 : 3]);
    if (is(argv[1], "reduce")) reduce(work_ms);
    if (is(argv[1], "pass")) pass(STEPS, 8, work_ms);
    if (is(argv[1], "bulk")) bulk(work_ms);
    if (is(argv[1], "stream")) pass(atoi(argv[2]), atoi(argv[3]), 0);
    MPI_Finalize();
}
