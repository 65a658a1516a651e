// A program that never calls MPI_Init.
#include "books.h"

int main(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm world, reversed;
    CALL(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    CALL(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
    CALL(MPI_Comm_create_from_group(group, "ring", MPI_INFO_NULL, MPI_ERRORS_RETURN, &world));
    find_place(world);
    CALL(MPI_Comm_split(world, 0, -rank, &reversed));
    CALL(MPI_Sendrecv(out, 10 + rank, MPI_INT, ranks - 1 - next, 0, in, 99, MPI_INT, MPI_ANY_SOURCE, 0, reversed, MPI_STATUS_IGNORE),
         to(next, 40 + 4 * rank), 40 + 4 * previous);
    CALL(MPI_Comm_free(&reversed));
    CALL(MPI_Comm_free(&world));
    CALL(MPI_Group_free(&group));
    CALL(MPI_Session_finalize(&session));
    return 0;
}
