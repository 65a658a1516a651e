// Three ranks, in communicators whose numbers are not those of the world.
#include "collectives.h"

// Sends to the next rank of `comm`, whose members in the world are `members`.
static void ring(MPI_Comm comm, const int *members, int base) {
    int own, size;
    CALL(MPI_Comm_rank(comm, &own));
    CALL(MPI_Comm_size(comm, &size));
    int after = (own + 1) % size, before = (own + size - 1) % size;
    CALL(L(MPI_Sendrecv)(out, base + rank, MPI_CHAR, after, 0, in, 9999, MPI_CHAR, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE),
         to(members[after], base + rank), base + members[before]);
}

// The libraries give a freed communicator's handle to the next one.
static void permutations(void) {
    const int orders[][3] = {{2, 1, 0}, {1, 2, 0}, {0, 2, 1}};
    for (int i = 0; i < 3; i++) {
        MPI_Comm comm, copy;
        MPI_Request r[2];
        int key = 0;
        while (orders[i][key] != rank) key++;
        CALL(MPI_Comm_split(WORLD, 0, key, &comm));
        ring(comm, orders[i], 10 << i);
        CALL(MPI_Comm_idup(comm, &copy, r));
        wait_for(r);
        ring(copy, orders[i], 100 << i);
        CALL(MPI_Comm_free(&copy));
        // These outlive their communicator.
        CALL(L(MPI_Irecv)(in, 9999, MPI_CHAR, MPI_ANY_SOURCE, 1, comm, r), 1000 << i);
        CALL(L(MPI_Isend)(out, 1000 << i, MPI_CHAR, (key + 1) % 3, 1, comm, r + 1), to(orders[i][(key + 1) % 3], 1000 << i));
        CALL(MPI_Comm_free(&comm));
        CALL(MPI_Waitall(2, r, MPI_STATUSES_IGNORE));
    }
    ring(MPI_COMM_SELF, &rank, 5);
}

// Ranks 2 and 0, in that order, face rank 1.
static void two_groups(void) {
    MPI_Comm side, both, merged;
    int is_alone = rank == 1;
    CALL(MPI_Comm_split(WORLD, is_alone, -rank, &side));
    ring(side, is_alone ? &rank : (int[]){2, 0}, 50);
    CALL(MPI_Intercomm_create(side, 0, WORLD, is_alone ? 2 : 1, 7, &both));
    const Count counts[] = {3, 10};
    const Offset places[] = {0, 100};
    if (is_alone) {
        CALL(L(MPI_Send)(out, 7, MPI_CHAR, 0, 0, both), to(2, 7));
        CALL(L(MPI_Send)(out, 70, MPI_CHAR, 1, 0, both), to(0, 70));
        for (int i = 0; i < 2; i++) CALL(L(MPI_Recv)(in, 999, MPI_CHAR, i, 0, both, MPI_STATUS_IGNORE), i ? 300 : 302);
        EACH_FORM(Bcast, Ibcast, 36, out, 9, MPI_INT, MPI_ROOT, both);
        EACH_FORM(Scatter, Iscatter, 2 * 20, out, 5, MPI_INT, JUNK, MPI_ROOT, both);
        EACH_FORM(Scatterv, Iscatterv, 4 * 13, out, counts, places, MPI_INT, JUNK, MPI_ROOT, both);
        EACH_FORM(Gather, Igather, NONE, JUNK, in, 6, MPI_INT, MPI_ROOT, both);
        EACH_FORM(Gatherv, Igatherv, NONE, JUNK, in, counts, places, MPI_INT, MPI_ROOT, both);
        EACH_FORM(Reduce, Ireduce, NONE, out, in, 8, MPI_INT, MPI_MAX, MPI_ROOT, both);
    } else {
        int own = counts[rank == 0];
        CALL(L(MPI_Recv)(in, 999, MPI_CHAR, MPI_ANY_SOURCE, 0, both, MPI_STATUS_IGNORE), rank ? 7 : 70);
        CALL(L(MPI_Send)(out, 300 + rank, MPI_CHAR, 0, 0, both), to(1, 300 + rank));
        EACH_FORM(Bcast, Ibcast, 36, in, 9, MPI_INT, 0, both);
        EACH_FORM(Scatter, Iscatter, 20, JUNK, in, 5, MPI_INT, 0, both);
        EACH_FORM(Scatterv, Iscatterv, 4 * own, JUNK_V, in, own, MPI_INT, 0, both);
        EACH_FORM(Gather, Igather, 24, out, 6, MPI_INT, JUNK, 0, both);
        EACH_FORM(Gatherv, Igatherv, 4 * own, out, own, MPI_INT, JUNK_V, 0, both);
        EACH_FORM(Reduce, Ireduce, 32, out, in, 8, MPI_INT, MPI_MAX, 0, both);
    }
    // Rank 0 is the root, and rank 2 stands by.
    int root = (int[]){MPI_ROOT, 1, MPI_PROC_NULL}[rank];
    CALL(L(MPI_Bcast)(in, 11, MPI_INT, root, both), rank == 2 ? NONE : 44);
    CALL(L(MPI_Gather)(out, 4, MPI_INT, in, 4, MPI_INT, root, both), is_alone ? 16 : NONE);
    CALL(L(MPI_Alltoall)(out, 3, MPI_INT, in, 3, MPI_INT, both), is_alone ? 24 : 12);
    CALL(L(MPI_Allgather)(out, 2, MPI_INT, in, 2, MPI_INT, both), 8);
    CALL(MPI_Intercomm_merge(both, is_alone, &merged));
    ring(merged, (int[]){2, 0, 1}, 600);
}

// The window's ranks are the world's in reverse. Each rank works on the next one's memory.
static void window(int is_reversed) {
    MPI_Comm comm;
    MPI_Win win;
    MPI_Request request;
    long *base, one = 1, zero = 0, old;
    int target = is_reversed ? 2 - next : next, n = 10 * (rank + 1);
    CALL(MPI_Comm_split(WORLD, 0, is_reversed ? -rank : rank, &comm));
    CALL(L(MPI_Win_allocate)(4096, 8, MPI_INFO_NULL, comm, &base, &win));
    CALL(MPI_Comm_free(&comm));
    CALL(MPI_Win_fence(0, win));
    CALL(L(MPI_Put)(out, n, MPI_INT, target, 0, n, MPI_INT, win), to(next, 4 * n));
    CALL(L(MPI_Put)(out, n, MPI_INT, MPI_PROC_NULL, 0, n, MPI_INT, win));
    CALL(MPI_Win_fence(0, win));
    MUST(*(char *)base == 'a' + previous);
    CALL(L(MPI_Get)(in, n, MPI_SHORT, target, 0, n, MPI_SHORT, win), message(next, rank, 2 * n));
    CALL(L(MPI_Get)(in, n, MPI_SHORT, MPI_PROC_NULL, 0, n, MPI_SHORT, win));
    CALL(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    MUST(*in == 'a' + rank);

    CALL(MPI_Win_lock_all(0, win));
#define THERE(count) target, 100, count, MPI_LONG
#define BOTH_WAYS(given, fetched) to(next, given), message(next, rank, fetched)
    CALL(L(MPI_Accumulate)(out, n, MPI_LONG, THERE(n), MPI_MAX, win), to(next, 8 * n));
    CALL(L(MPI_Get_accumulate)(out, 3, MPI_LONG, in, 3, MPI_LONG, THERE(3), MPI_MAX, win), BOTH_WAYS(24, 24));
    CALL(L(MPI_Get_accumulate)(out, 5, MPI_LONG, in + 64, 5, MPI_LONG, THERE(5), MPI_NO_OP, win), message(next, rank, 40));
    CALL(MPI_Fetch_and_op(&one, &old, MPI_LONG, target, 200, MPI_SUM, win), BOTH_WAYS(8, 8));
    CALL(MPI_Fetch_and_op(NULL, &old, MPI_LONG, target, 200, MPI_NO_OP, win), message(next, rank, 8));
    CALL(MPI_Compare_and_swap(&one, &zero, &old, MPI_LONG, target, 201, win), BOTH_WAYS(16, 8));
    CALL(MPI_Win_flush(target, win));
    CALL(L(MPI_Rput)(out, 7, MPI_LONG, THERE(7), win, &request), to(next, 56));
    wait_for(&request);
    CALL(L(MPI_Rget)(in, 9, MPI_LONG, THERE(9), win, &request), message(next, rank, 72));
    wait_for(&request);
    CALL(L(MPI_Raccumulate)(out, 2, MPI_LONG, THERE(2), MPI_MAX, win, &request), to(next, 16));
    wait_for(&request);
    CALL(L(MPI_Rget_accumulate)(out, 4, MPI_LONG, in, 4, MPI_LONG, THERE(4), MPI_MAX, win, &request), BOTH_WAYS(32, 32));
    wait_for(&request);
    CALL(MPI_Win_unlock_all(win));
    CALL(MPI_Win_free(&win));
}

int main(void) {
    begin();
    permutations();
    two_groups();
    window(1);
    window(0);
    return end();
}
