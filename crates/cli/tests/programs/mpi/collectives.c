// Every collective that moves data, on three ranks.
#include "collectives.h"

enum { ROOT = 1 };
static const Count counts[] = {3, 10, 40};
static const Offset places[] = {0, 100, 200}, byte_places[] = {0, 800, 1600};

static void rooted(void) {
    long own = 4 * counts[rank];
    EACH_FORM(Bcast, Ibcast, 56, in, 7, MPI_DOUBLE, ROOT, WORLD);
    EACH_FORM(Reduce, Ireduce, 36, out, in, 9, MPI_INT, MPI_MAX, ROOT, WORLD);
    if (rank != ROOT) {
        for (int i = 0; i < 2; i++) {
            EACH_FORM(Gather, Igather, 20, out, 5, MPI_INT, JUNK, ROOT, WORLD);
            EACH_FORM(Gatherv, Igatherv, own, out, counts[rank], MPI_INT, JUNK_V, ROOT, WORLD);
            EACH_FORM(Scatter, Iscatter, 24, JUNK, in, 6, MPI_INT, ROOT, WORLD);
            EACH_FORM(Scatterv, Iscatterv, own, JUNK_V, in, counts[rank], MPI_INT, ROOT, WORLD);
        }
        return;
    }
    EACH_FORM(Gather, Igather, 20, out, 5, MPI_INT, in, 5, MPI_INT, ROOT, WORLD);
    EACH_FORM(Gatherv, Igatherv, own, out, 10, MPI_INT, in, counts, places, MPI_INT, ROOT, WORLD);
    EACH_FORM(Scatter, Iscatter, 24, out, 6, MPI_INT, in, 6, MPI_INT, ROOT, WORLD);
    EACH_FORM(Scatterv, Iscatterv, own, out, counts, places, MPI_INT, in, 10, MPI_INT, ROOT, WORLD);
#define IN_PLACE MPI_IN_PLACE, 12345, MPI_DATATYPE_NULL
    EACH_FORM(Gather, Igather, 20, IN_PLACE, in, 5, MPI_INT, ROOT, WORLD);
    EACH_FORM(Gatherv, Igatherv, own, IN_PLACE, in, counts, places, MPI_INT, ROOT, WORLD);
    EACH_FORM(Scatter, Iscatter, 24, out, 6, MPI_INT, IN_PLACE, ROOT, WORLD);
    EACH_FORM(Scatterv, Iscatterv, own, out, counts, places, MPI_INT, IN_PLACE, ROOT, WORLD);
}

static void among_all(void) {
    long own = 4 * counts[rank];
    EACH_FORM(Allreduce, Iallreduce, 44, MPI_IN_PLACE, in, 11, MPI_INT, MPI_MAX, WORLD);
    EACH_FORM(Scan, Iscan, 26, out, in, 13, MPI_SHORT, MPI_MAX, WORLD);
    EACH_FORM(Exscan, Iexscan, 120, out, in, 15, MPI_LONG, MPI_MAX, WORLD);
    EACH_FORM(Reduce_scatter, Ireduce_scatter, 4 * 53, out, in, counts, MPI_INT, MPI_MAX, WORLD);
    EACH_FORM(Reduce_scatter_block, Ireduce_scatter_block, 3 * 68, out, in, 17, MPI_INT, MPI_MAX, WORLD);
    EACH_FORM(Allgather, Iallgather, 76, out, 19, MPI_INT, in, 19, MPI_INT, WORLD);
    EACH_FORM(Allgather, Iallgather, 84, IN_PLACE, in, 21, MPI_INT, WORLD);
    EACH_FORM(Allgatherv, Iallgatherv, own, out, counts[rank], MPI_INT, in, counts, places, MPI_INT, WORLD);
    EACH_FORM(Allgatherv, Iallgatherv, own, IN_PLACE, in, counts, places, MPI_INT, WORLD);
    CALL(L(MPI_Allreduce)(out, in, 0, MPI_INT, MPI_MAX, WORLD), 0);
}

static void all_to_all(void) {
    Count mine[] = {counts[rank], counts[rank], counts[rank]}, mutual[] = {rank + 1, rank + 2, rank + 3};
    MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE}, my[] = {types[rank], types[rank], types[rank]};
    MPI_Datatype ints[] = {MPI_INT, MPI_INT, MPI_INT};
    EACH_FORM(Alltoall, Ialltoall, 3 * 92, out, 23, MPI_INT, in, 23, MPI_INT, WORLD);
    EACH_FORM(Alltoall, Ialltoall, 3 * 100, IN_PLACE, in, 25, MPI_INT, WORLD);
    EACH_FORM(Alltoallv, Ialltoallv, 4 * 53, out, counts, places, MPI_INT, in, mine, places, MPI_INT, WORLD);
    EACH_FORM(Alltoallw, Ialltoallw, 3 + 20 + 320, out, counts, byte_places, types, in, mine, byte_places, my, WORLD);
    CALL(L(MPI_Alltoallv)(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, mutual, places, MPI_INT, WORLD), 12 * rank + 24);
    CALL(L(MPI_Alltoallw)(MPI_IN_PLACE, NULL, NULL, NULL, in, mutual, byte_places, ints, WORLD), 12 * rank + 24);
}

// Each neighbour gets 6 ints in the plain forms. In the others the first gets 2 and the second 5.
static void neighbours(MPI_Comm comm, int has_first, int has_second, const Count *arriving) {
    const Count given[] = {2, 5}, sixes[] = {6, 6};
    const MPI_Aint bytes[] = {0, 800};
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT};
    long even = 24 * (has_first + has_second), uneven = 8 * has_first + 20 * has_second;
    EACH_FORM(Neighbor_allgather, Ineighbor_allgather, even, out, 6, MPI_INT, in, 6, MPI_INT, comm);
    EACH_FORM(Neighbor_allgatherv, Ineighbor_allgatherv, even, out, 6, MPI_INT, in, sixes, places, MPI_INT, comm);
    EACH_FORM(Neighbor_alltoall, Ineighbor_alltoall, even, out, 6, MPI_INT, in, 6, MPI_INT, comm);
    EACH_FORM(Neighbor_alltoallv, Ineighbor_alltoallv, uneven, out, given, places, MPI_INT, in, arriving, places, MPI_INT, comm);
    EACH_FORM(Neighbor_alltoallw, Ineighbor_alltoallw, uneven, out, given, bytes, ints, in, arriving, bytes, ints, comm);
    CALL(MPI_Comm_free(&comm));
}

static void topologies(void) {
    MPI_Comm comm;
    CALL(MPI_Cart_create(WORLD, 1, &ranks, (int[]){0}, 0, &comm));
    neighbours(comm, rank > 0, rank < 2, (Count[]){5, 2});
    // Rank 0 gives to both others and rank 1 to rank 2, which gives to rank 0.
    int sources[][2] = {{2}, {0}, {0, 1}}, targets[][2] = {{1, 2}, {2}, {0}}, weights[] = {1, 1};
    CALL(MPI_Dist_graph_create_adjacent(WORLD, 1 + (rank == 2), sources[rank], weights, 1 + (rank == 0),
                                        targets[rank], weights, MPI_INFO_NULL, 0, &comm));
    neighbours(comm, 1, rank == 0, (Count[]){rank == 2 ? 5 : 2, 2});
    // A star around rank 0.
    CALL(MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &comm));
    CALL(L(MPI_Neighbor_alltoall)(out, 3, MPI_INT, in, 3, MPI_INT, comm), rank ? 12 : 24);
}

// A broadcast to nobody else touches no memory.
static void beyond_32_bits(void) {
    MPI_Datatype huge;
    CALL(MPI_Type_contiguous(1 << 30, MPI_INT, &huge));
    CALL(MPI_Type_commit(&huge));
    CALL(L(MPI_Bcast)(in, 3, huge, 0, MPI_COMM_SELF), 12L << 30);
    CALL(MPI_Type_free(&huge));
#ifdef LARGE
    CALL(MPI_Bcast_c(in, 5L << 30, MPI_CHAR, 0, MPI_COMM_SELF), 5L << 30);
#endif
}

int main(void) {
    begin();
    rooted();
    among_all();
    all_to_all();
    topologies();
    beyond_32_bits();
    return end();
}
