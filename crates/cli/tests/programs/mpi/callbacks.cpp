// Calls that fail, and the program's own code run by the library. It uses the C interface from C++.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include "books.h"
#include <csetjmp>

#define FAIL(call) ({ MUST((call) != MPI_SUCCESS); BOOK(call); })

// Shows that calls are still measured.
static void ring(int size) {
    CALL(MPI_Sendrecv_replace(in, size, MPI_CHAR, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE), to(next, size), size);
}

static void failures() {
    MPI_Request request;
    CALL(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    CALL(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    FAIL(MPI_Send(out, 5, MPI_INT, ranks, 0, WORLD));
    FAIL(MPI_Send(out, -5, MPI_INT, next, 0, WORLD));
    FAIL(MPI_Send(out, 5, MPI_DATATYPE_NULL, next, 0, WORLD));
    FAIL(MPI_Send(out, 5, MPI_INT, 0, 0, MPI_COMM_NULL));
    FAIL(MPI_Isend(out, 5, MPI_INT, next, -7, WORLD, &request));
    FAIL(MPI_Irecv(in, 5, MPI_INT, 1 << 30, 0, WORLD, &request));
    FAIL(MPI_Recv(in, 5, MPI_INT, ranks, 0, WORLD, MPI_STATUS_IGNORE));
    FAIL(MPI_Bcast(in, 5, MPI_INT, ranks, WORLD));
    FAIL(MPI_Allreduce(out, in, 5, MPI_INT, MPI_OP_NULL, WORLD));
    FAIL(MPI_Wait(NULL, MPI_STATUS_IGNORE));
    // It was sent, but the receive has too little room.
    CALL(MPI_Isend(out, 50, MPI_INT, next, 1, WORLD, &request), to(next, 200));
    FAIL(MPI_Recv(in, 5, MPI_INT, previous, 1, WORLD, MPI_STATUS_IGNORE));
    wait_for(&request);
    // So has the second of these, and the first still counts.
    MPI_Request pair[2];
    CALL(MPI_Irecv(in, 50, MPI_INT, previous, 2, WORLD, pair), 200);
    CALL(MPI_Irecv(in + 200, 5, MPI_INT, previous, 3, WORLD, pair + 1));
    for (int tag = 2; tag < 4; tag++) CALL(MPI_Send(out, 50, MPI_INT, next, tag, WORLD), to(next, 200));
    ring(1);
    FAIL(MPI_Waitall(2, pair, MPI_STATUSES_IGNORE));
    ring(2);
}

static void add(void *from, void *into, int *count, MPI_Datatype *type) {
    int size;
    CALL(MPI_Type_size(*type, &size));
    for (int i = 0; i < *count; i++) ((int *)into)[i] += ((int *)from)[i];
}

static int destroy(MPI_Comm, int, void *size, void *) {
    ring((long)size);
    return MPI_SUCCESS;
}

static void callbacks() {
    MPI_Op sum;
    MPI_Comm copy;
    int key, total;
    CALL(MPI_Op_create(add, 1, &sum));
    CALL(MPI_Allreduce(&rank, &total, 1, MPI_INT, sum, WORLD), 4);
    MUST(total == ranks * (ranks - 1) / 2);
    CALL(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destroy, &key, NULL));
    CALL(MPI_Comm_dup(WORLD, &copy));
    CALL(MPI_Comm_set_attr(copy, key, (void *)20));
    CALL(MPI_Comm_free(&copy));
    // MPI_Finalize runs this one.
    CALL(MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)300));
}

static jmp_buf escape;
static void jump(MPI_Comm *, int *, ...) { longjmp(escape, 1); }
static void raise_code(MPI_Comm *, int *code, ...) { throw *code; }

static void handle_with(MPI_Comm_errhandler_function *function) {
    MPI_Errhandler handler;
    CALL(MPI_Comm_create_errhandler(function, &handler));
    CALL(MPI_Comm_set_errhandler(WORLD, handler));
}

#define NEVER_RETURNS(call) ({ BOOK(call); call; MUST(false); })

static void escapes() {
    handle_with(raise_code);
    for (int i = 0; i < 20; i++) {
        try {
            NEVER_RETURNS(MPI_Send(out, 5, MPI_INT, ranks, 0, WORLD));
        } catch (int) {
        }
    }
    ring(4000);
    handle_with(jump);
    for (volatile int i = 0; i < 20; i = i + 1)
        if (!setjmp(escape)) NEVER_RETURNS(MPI_Send(out, 5, MPI_INT, ranks, 0, WORLD));
    ring(50000);
}

int main() {
    int flag;
    CALL(MPI_Initialized(&flag));
    begin();
    failures();
    callbacks();
    escapes();
    end();
    CALL(MPI_Finalized(&flag));
    return !flag;
}
