// Prints what one MPI call takes on a single rank, in nanoseconds: the best of many batches.
// The operations take turns with two reads of the timestamp counter, since the core's speed drifts.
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

static const struct {
    const char *name;
    void (*operation)(void);
    int calls;
} ALL[] = {
#define ROW(operation, calls) {#operation, operation, calls}
    ROW(timestamps, 1), ROW(send_and_receive, 3), ROW(comm_rank, 1), ROW(allreduce, 1), ROW(sendrecv, 1),
    ROW(fortran_send_and_receive, 3), ROW(requests, 3), ROW(testany, 1),
};
enum { ROWS = sizeof ALL / sizeof *ALL, BATCHES = 500, TURNS = 200 };

static long time_batch(void (*operation)(void)) {
    int waiting = operation == testany ? 4 : 0;
    for (int i = 0; i < waiting; i++) MPI_Irecv(block + i, 1, MPI_CHAR, 0, 1, WORLD, pending + i);
    long start = now_ns();
    for (int i = 0; i < TURNS; i++) operation();
    long passed = now_ns() - start;
    for (int i = 0; i < waiting; i++) MPI_Cancel(pending + i), MPI_Wait(pending + i, MPI_STATUS_IGNORE);
    return passed;
}

// With an argument it times only the first two, since not every peer survives the others.
int main(int argc, char **argv) {
    int rows = argc > 1 ? 2 : ROWS;
    long best[ROWS];
    MPI_Init(NULL, NULL);
    for (int batch = 0; batch < BATCHES; batch++)
        for (int row = 0; row < rows; row++) {
            long passed = time_batch(ALL[row].operation);
            if (batch == 0 || passed < best[row]) best[row] = passed;
        }
    for (int row = 0; row < rows; row++) printf("%s %.2f\n", ALL[row].name, 1.0 * best[row] / TURNS / ALL[row].calls);
    return MPI_Finalize();
}
