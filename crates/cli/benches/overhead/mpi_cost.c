// Prints what one MPI call takes on a single rank, in nanoseconds: the best of many batches.
// Then what two reads of the timestamp counter take.
#include "../../tests/programs/common.h"
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

void fortran_send_and_receive(void);

static int given, taken;
static MPI_Request pending[4];

static void comm_rank(void) { MPI_Comm_rank(WORLD, &taken); }
static void allreduce(void) { MPI_Allreduce(&given, &taken, 1, MPI_INT, MPI_SUM, WORLD); }

// MPICH's blocking send to the same rank waits for a receive, so that comes first.
static void send_and_receive(void) {
    MPI_Request request;
    MPI_Irecv(&taken, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Send(&given, 1, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void sendrecv(void) {
    MPI_Sendrecv(&given, 1, MPI_INT, 0, 0, &taken, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void requests(void) {
    MPI_Request both[2];
    MPI_Irecv(&taken, 1, MPI_INT, 0, 0, WORLD, both);
    MPI_Isend(&given, 1, MPI_INT, 0, 0, WORLD, both + 1);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
}

static void testany(void) {
    int index, found;
    MPI_Testany(4, pending, &index, &found, MPI_STATUS_IGNORE);
}

static void timestamps(void) {
    for (int i = 0; i < 2; i++) {
#ifdef __x86_64__
        __builtin_ia32_rdtsc();
#else
        __asm__ volatile("mrs x0, cntvct_el0" : : : "x0");
#endif
    }
}

static void print_best(const char *name, void (*operation)(void), int calls) {
    long best = 1L << 60;
    for (int batch = 0; batch < 500; batch++) {
        long start = now_ns();
        for (int i = 0; i < 200; i++) operation();
        long passed = now_ns() - start;
        if (passed < best) best = passed;
    }
    printf("%s %.2f\n", name, best / 200.0 / calls);
}

#define PRINT_BEST(operation, calls) print_best(#operation, operation, calls)

// With an argument it times only one operation, since not every peer survives the others.
int main(int argc, char **argv) {
    MPI_Init(NULL, NULL);
    PRINT_BEST(timestamps, 1);
    PRINT_BEST(send_and_receive, 3);
    if (argc > 1) return MPI_Finalize();
    PRINT_BEST(comm_rank, 1);
    PRINT_BEST(allreduce, 1);
    PRINT_BEST(sendrecv, 1);
    PRINT_BEST(fortran_send_and_receive, 3);
    PRINT_BEST(requests, 3);
    for (int i = 0; i < 4; i++) MPI_Irecv(block + i, 1, MPI_CHAR, 0, 1, WORLD, pending + i);
    PRINT_BEST(testany, 1);
    for (int i = 0; i < 4; i++) MPI_Cancel(pending + i), MPI_Wait(pending + i, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
