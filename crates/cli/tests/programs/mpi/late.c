// In each step one rank is late, and the others wait for it in the way that the argument names.
// Each prints its number, and its own reading of the clock at the start of each marked call.
#include "../common.h"
#include <mpi.h>

#define WORLD MPI_COMM_WORLD
#define STEPS 3
#define LATE_US 100000

static int rank, word;

static void pause_if(int is_late) {
    usleep(is_late ? LATE_US : 0);
    printf("%d %ld\n", rank, now_ns());
}

static void messages(void) {
    MPI_Request request;
    if (rank == 2) MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    pause_if(rank == 1);
    if (rank == 0) MPI_Probe(1, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE); // probe
    if (rank == 0) MPI_Recv(&word, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 2) MPI_Wait(&request, MPI_STATUS_IGNORE); // wait
    for (int peer = 0; rank == 1 && peer < 3; peer += 2)
        MPI_Send(&word, 1, MPI_INT, peer, 0, WORLD); // send
}

// Rank 1 is late with its second message only because rank 0 is late to take its first. Rank 2 has
// freed the request for an earlier one.
static void relay(int step) {
    MPI_Request request;
    if (step == 0 && rank == 1) MPI_Send(&word, 1, MPI_INT, 2, 0, WORLD);
    if (step == 0 && rank == 2) MPI_Irecv(block, 1, MPI_INT, 1, 0, WORLD, &request), MPI_Request_free(&request);
    pause_if(rank == 0);
    if (rank == 0) MPI_Recv(&word, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE); // receive
    if (rank == 1) MPI_Ssend(&word, 1, MPI_INT, 0, 0, WORLD); // held
    if (rank == 1) MPI_Send(&word, 1, MPI_INT, 2, 0, WORLD);
    if (rank == 2) MPI_Recv(&word, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE); // relayed
}

static void collective(MPI_Comm reversed) {
    pause_if(rank == 2);
    MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_MAX, reversed); // allreduce
}

static void root(MPI_Comm reversed) {
    pause_if(rank == 0);
    MPI_Bcast(&word, 1, MPI_INT, 2, reversed); // broadcast
}

static void balanced(void) {
    pause_if(1);
    MPI_Sendrecv_replace(&word, 1, MPI_INT, (rank + 1) % 3, 0, (rank + 2) % 3, 0, WORLD, MPI_STATUS_IGNORE);
    pause_if(1);
    MPI_Barrier(WORLD);
}

int main(int count, char **arguments) {
    MPI_Comm reversed;
    MUST(count == 2);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    for (int step = 0; step < STEPS; step++) {
        if (!strcmp(arguments[1], "messages")) messages();
        if (!strcmp(arguments[1], "collective")) collective(reversed);
        if (!strcmp(arguments[1], "relay")) relay(step);
        if (!strcmp(arguments[1], "root")) root(reversed);
        if (!strcmp(arguments[1], "balanced")) balanced();
    }
    MPI_Finalize();
    return 0;
}
