// A few calls, to be linked in many ways. Some go through pointers.
#include "books.h"

// The loader fills this one in.
static __typeof__(MPI_Isend) *volatile isend = MPI_Isend;

int main(void) {
    __typeof__(MPI_Recv) *volatile receive = MPI_Recv;
    MPI_Request request;
    begin();
    MUST(isend(out, 10 + rank, MPI_INT, next, 0, WORLD, &request) == 0); BOOK(MPI_Isend, to(next, 40 + 4 * rank));
    MUST(receive(in, 99, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE) == 0); BOOK(MPI_Recv, 40 + 4 * previous);
    wait_for(&request);
    CALL(MPI_Allreduce(out, in, 3, MPI_INT, MPI_MAX, WORLD), 12);
    MUST(*in == 'a' + ranks - 1 && isend == MPI_Isend && receive == MPI_Recv);
    return end();
}
