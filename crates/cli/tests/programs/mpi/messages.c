// Point-to-point calls around a ring. Each receive has more room than its message needs.
#include "books.h"

#define ROOM in, 50000, MPI_INT
#define IGNORE MPI_STATUS_IGNORE

// Sizes differ by rank, so that a message that is booked the wrong way round shows.
static int ints(int sender, int base) { return base * (sender + 1); }

static MPI_Request post(int base) {
    MPI_Request request;
    CALL(L(MPI_Irecv)(ROOM, previous, base, WORLD, &request), 4 * ints(previous, base));
    return request;
}

#define SEND(name, base, ...) \
    CALL(L(name)(out, ints(rank, base), MPI_INT, next, base, WORLD, ##__VA_ARGS__), \
         to(next, 4 * ints(rank, base)))

static MPI_Request offer(int base) {
    MPI_Request request;
    SEND(MPI_Isend, base, &request);
    return request;
}

#define BOTH_MODES(blocking, immediate, base) do { \
        MPI_Request received = post(base), sent; \
        CALL(MPI_Barrier(WORLD)); \
        SEND(blocking, base); \
        wait_for(&received), received = post(base + 1); \
        CALL(MPI_Barrier(WORLD)); \
        SEND(immediate, base + 1, &sent); \
        wait_for(&received), wait_for(&sent); \
    } while (0)

static void sends(void) {
    static char buffer[1 << 16];
    void *detached;
    Count size;
    CALL(L(MPI_Buffer_attach)(buffer, sizeof buffer));
    BOTH_MODES(MPI_Send, MPI_Isend, 0);
    BOTH_MODES(MPI_Ssend, MPI_Issend, 10);
    BOTH_MODES(MPI_Bsend, MPI_Ibsend, 100);
    BOTH_MODES(MPI_Rsend, MPI_Irsend, 10000);
    CALL(L(MPI_Buffer_detach)(&detached, &size));
}

static void receives(void) {
    MPI_Status status;
    MPI_Request sent[] = {offer(3), offer(5), offer(7)};
    CALL(L(MPI_Recv)(ROOM, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status), 4 * ints(previous, 3));
    check_status(&status, previous, 3, 4 * ints(previous, 3));
    CALL(L(MPI_Recv)(ROOM, MPI_ANY_SOURCE, 5, WORLD, IGNORE), 4 * ints(previous, 5));
    CALL(MPI_Probe(MPI_ANY_SOURCE, 7, WORLD, IGNORE));
    for (int found = 0; !found;) CALL(MPI_Iprobe(previous, 7, WORLD, &found, &status));
    CALL(L(MPI_Recv)(ROOM, previous, 7, WORLD, IGNORE), 4 * ints(previous, 7));
    CALL(MPI_Waitall(3, sent, MPI_STATUSES_IGNORE));

    CALL(L(MPI_Sendrecv)(out, ints(rank, 9), MPI_INT, next, 9, ROOM, MPI_ANY_SOURCE, 9, WORLD, IGNORE),
         to(next, 4 * ints(rank, 9)), 4 * ints(previous, 9));
    CALL(L(MPI_Sendrecv_replace)(in, 11, MPI_SHORT, previous, 11, next, 11, WORLD, &status),
         to(previous, 22), 22);
    check_status(&status, next, 11, 22);
    CALL(L(MPI_Sendrecv)(out, 13, MPI_CHAR, rank, 0, in, 99, MPI_CHAR, rank, 0, WORLD, IGNORE),
         to(rank, 13), 13);
}

static void nobody(void) {
    MPI_Request requests[4];
    MPI_Message matched;
    CALL(L(MPI_Send)(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    CALL(L(MPI_Recv)(ROOM, MPI_PROC_NULL, 0, WORLD, IGNORE));
    CALL(L(MPI_Isend)(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, requests));
    CALL(L(MPI_Irecv)(ROOM, MPI_PROC_NULL, 0, WORLD, requests + 1));
    CALL(L(MPI_Send_init)(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, requests + 2));
    CALL(L(MPI_Recv_init)(ROOM, MPI_PROC_NULL, 0, WORLD, requests + 3));
    CALL(MPI_Startall(2, requests + 2));
    CALL(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
    for (int i = 2; i < 4; i++) CALL(MPI_Request_free(requests + i));
    CALL(MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &matched, IGNORE));
    CALL(L(MPI_Mrecv)(ROOM, &matched, IGNORE));
    // A line with open ends.
    int right = next ? next : MPI_PROC_NULL, left = rank ? previous : MPI_PROC_NULL;
    CALL(L(MPI_Sendrecv)(out, 6, MPI_INT, right, 0, ROOM, left, 0, WORLD, IGNORE),
         next ? to(next, 24) : NONE, rank ? 24 : NONE);
}

// Completes a null request, two receives and a send in each way. `statuses` may be ignored.
static void completions(MPI_Status *statuses) {
    MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? IGNORE : statuses;
    for (int way = 0; way < 8; way++) {
        int base = 20 + 20 * way, flag, count, at[4];
        MPI_Request r[] = {MPI_REQUEST_NULL, post(base), offer(base), post(base + 9)};
        SEND(MPI_Send, base + 9);
        for (int left = 3; left; left -= count) {
            flag = count = 1, at[0] = 4 - left;
            if (way == 0) CALL(MPI_Wait(r + at[0], status));
            if (way == 1) CALL(MPI_Test(r + at[0], &flag, status));
            if (way == 2) CALL(MPI_Waitany(4, r, at, status));
            if (way == 3) CALL(MPI_Testany(4, r, at, &flag, status));
            if (way == 4) CALL(MPI_Waitsome(4, r, &count, at, statuses));
            if (way == 5) CALL(MPI_Testsome(4, r, &count, at, statuses));
            if (way == 6) CALL(MPI_Waitall(4, r, statuses));
            if (way == 7) CALL(MPI_Testall(4, r, &flag, statuses));
            count = flag ? way < 6 ? count : 3 : 0;
            if (!count) usleep(200);
            for (int i = 0; i < count && status != IGNORE; i++) {
                int index = way < 6 ? at[i] : i + 1, tag = index == 1 ? base : base + 9;
                if (index == 2) continue;
                check_status(statuses + (way < 6 ? i : index), previous, tag, 4 * ints(previous, tag));
            }
        }
        CALL(MPI_Waitany(4, r, at, status));
        CALL(MPI_Testsome(4, r, &count, at, statuses));
        MUST(at[0] == MPI_UNDEFINED || count == MPI_UNDEFINED);
    }
}

static void odd_endings(void) {
    MPI_Status status;
    int flag;
    // Looking at a request and then completing it makes one message.
    MPI_Request request = post(300), sent = offer(300);
    for (flag = 0; !flag; usleep(200)) CALL(MPI_Request_get_status(request, &flag, IGNORE));
    CALL(MPI_Request_get_status(request, &flag, &status));
    wait_for(&request), wait_for(&sent);

    CALL(L(MPI_Irecv)(ROOM, previous, 301, WORLD, &request));
    CALL(MPI_Cancel(&request));
    CALL(MPI_Wait(&request, &status));
    CALL(MPI_Test_cancelled(&status, &flag));
    MUST(flag);
    CALL(L(MPI_Irecv)(ROOM, MPI_ANY_SOURCE, 301, WORLD, &request));
    CALL(MPI_Cancel(&request));
    wait_for(&request);

    sent = offer(302);
    CALL(MPI_Request_free(&sent));
    request = post(302);
    wait_for(&request);
}

static void matched_probes(void) {
    MPI_Message first, second;
    MPI_Request r[] = {offer(400), offer(700), MPI_REQUEST_NULL};
    CALL(MPI_Mprobe(MPI_ANY_SOURCE, 400, WORLD, &first, IGNORE));
    for (int found = 0; !found; usleep(200))
        CALL(MPI_Improbe(MPI_ANY_SOURCE, 700, WORLD, &found, &second, IGNORE));
    CALL(L(MPI_Imrecv)(in + 9000, 9000, MPI_INT, &second, r + 2), 4 * ints(previous, 700));
    CALL(L(MPI_Mrecv)(in, 2000, MPI_INT, &first, IGNORE), 4 * ints(previous, 400));
    CALL(MPI_Waitall(3, r, MPI_STATUSES_IGNORE));
}

static void persistent(void) {
    MPI_Request r[2];
    MPI_Datatype triple;
    CALL(MPI_Type_contiguous(3, MPI_INT, &triple));
    CALL(MPI_Type_commit(&triple));
    CALL(L(MPI_Recv_init)(ROOM, MPI_ANY_SOURCE, 500, WORLD, r));
    CALL(L(MPI_Ssend_init)(out, rank + 1, triple, next, 500, WORLD, r + 1));
    CALL(MPI_Type_free(&triple));
    for (int i = 0; i < 3; i++) {
        // A request that is not active completes at once, with no message.
        CALL(MPI_Waitall(2, r, MPI_STATUSES_IGNORE));
        CALL(MPI_Start(r), 12 * (previous + 1));
        CALL(MPI_Start(r + 1), to(next, 12 * (rank + 1)));
        wait_for(r), wait_for(r + 1), wait_for(r);
        CALL(MPI_Startall(2, r), 12 * (previous + 1), to(next, 12 * (rank + 1)));
        CALL(MPI_Waitall(2, r, MPI_STATUSES_IGNORE));
    }
    for (int i = 0; i < 2; i++) CALL(MPI_Request_free(r + i));
}

// The libraries give a freed datatype's handle to the next one.
static void datatypes(void) {
    for (int blocks = 1; blocks < 9; blocks += 2) {
        MPI_Datatype strided;
        MPI_Request request;
        CALL(L(MPI_Type_vector)(blocks, 2, 7, MPI_DOUBLE, &strided));
        CALL(MPI_Type_commit(&strided));
        // The last element arrives in part, and after its datatype is gone.
        CALL(L(MPI_Irecv)(in, 5, strided, previous, 0, WORLD, &request), 8 * (2 * blocks + 1));
        CALL(L(MPI_Sendrecv)(out, 3, strided, next, 1, in + 9000, 999, MPI_DOUBLE, previous, 1, WORLD, IGNORE),
             to(next, 48 * blocks), 48 * blocks);
        CALL(MPI_Type_free(&strided));
        CALL(L(MPI_Send)(out, 2 * blocks + 1, MPI_DOUBLE, next, 0, WORLD), to(next, 8 * (2 * blocks + 1)));
        wait_for(&request);
    }
    // Predefined ones with a gap.
    CALL(L(MPI_Sendrecv_replace)(in, 5, MPI_DOUBLE_INT, next, 2, previous, 2, WORLD, IGNORE), to(next, 60), 60);
    CALL(L(MPI_Sendrecv_replace)(in, 5, MPI_SHORT_INT, next, 2, previous, 2, WORLD, IGNORE), to(next, 30), 30);
}

static void thousands(void) {
    enum { MANY = 5000 };
    static MPI_Request r[2 * MANY];
    for (int i = 0; i < MANY; i++)
        CALL(L(MPI_Irecv)(in + 40 * i, 40, MPI_CHAR, rank, 600, WORLD, r + 2 * i), i % 37);
    for (int i = 0; i < MANY; i++)
        CALL(L(MPI_Isend)(out, i % 37, MPI_CHAR, rank, 600, WORLD, r + 2 * i + 1), to(rank, i % 37));
    for (int i = 2 * MANY - 1; i >= 0; i -= 3) wait_for(r + i);
    CALL(MPI_Waitall(2 * MANY, r, MPI_STATUSES_IGNORE));
}

#if MPI_VERSION >= 4
static void since_mpi_4(void) {
    MPI_Request r[2];
    CALL(MPI_Precv_init(in, 4, 25, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, r));
    CALL(MPI_Psend_init(out, 2, 50, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, r + 1));
    for (int i = 0; i < 2; i++) {
        CALL(MPI_Startall(2, r), 400, to(next, 400));
        for (int part = 0; part < 2; part++) CALL(MPI_Pready(part, r[1]));
        CALL(MPI_Waitall(2, r, MPI_STATUSES_IGNORE));
    }
    for (int i = 0; i < 2; i++) CALL(MPI_Request_free(r + i));
    CALL(L(MPI_Isendrecv)(out, 70, MPI_INT, next, 1, in, 70, MPI_INT, previous, 1, WORLD, r), to(next, 280), 280);
    wait_for(r);
}
#endif

int main(void) {
    MPI_Status statuses[4];
    begin();
    sends();
    receives();
    nobody();
    completions(statuses);
    completions(MPI_STATUSES_IGNORE);
    odd_endings();
    matched_probes();
    persistent();
    datatypes();
    thousands();
#if MPI_VERSION >= 4
    since_mpi_4();
#endif
    return end();
}
