// Handles that change or are freed while they are in use.
#include "books.h"
#include <pthread.h>

#define IGNORE MPI_STATUS_IGNORE

static MPI_Comm copy;
static MPI_Datatype strided;

// Rank 0 cannot end its call until this has told rank 1.
static void *free_meanwhile(void *is_datatype) {
    usleep(300000);
    if (is_datatype) CALL(MPI_Type_free(&(MPI_Datatype){strided}));
    else CALL(MPI_Comm_free(&(MPI_Comm){copy}));
    CALL(MPI_Send(out, 1, MPI_CHAR, 1, 1, WORLD), to(1, 1));
    return NULL;
}

__attribute__((noinline)) static void send_strided(void) {
    CALL(MPI_Ssend(out, 1, strided, 1, 0, WORLD), to(1, 40));
}

static void freed_by_another_thread(void) {
    pthread_t thread;
    CALL(MPI_Comm_dup(WORLD, &copy));
    if (rank == 0) {
        MUST(pthread_create(&thread, NULL, free_meanwhile, NULL) == 0);
        CALL(MPI_Recv(in, 99, MPI_CHAR, MPI_ANY_SOURCE, 0, copy, IGNORE), 40);
        pthread_join(thread, NULL);
        CALL(MPI_Type_vector(10, 1, 2, MPI_INT, &strided));
        CALL(MPI_Type_commit(&strided));
        // The second time its size is still known from the first.
        send_strided();
        MUST(pthread_create(&thread, NULL, free_meanwhile, &thread) == 0);
        send_strided();
        pthread_join(thread, NULL);
        return;
    }
    if (rank == 1) {
        CALL(MPI_Recv(in, 1, MPI_CHAR, 0, 1, WORLD, IGNORE), 1);
        CALL(MPI_Send(out, 40, MPI_CHAR, 0, 0, copy), to(0, 40));
        CALL(MPI_Recv(in, 10, MPI_INT, 0, 0, WORLD, IGNORE), 40);
        CALL(MPI_Recv(in, 1, MPI_CHAR, 0, 1, WORLD, IGNORE), 1);
        CALL(MPI_Recv(in, 10, MPI_INT, 0, 0, WORLD, IGNORE), 40);
    }
    CALL(MPI_Comm_free(&copy));
}

static int use_while_freed(MPI_Comm comm, int key, void *value, void *extra) {
    CALL(MPI_Sendrecv_replace(in, 4, MPI_CHAR, next, 0, previous, 0, comm, IGNORE), to(next, 4), 4);
    return MPI_SUCCESS;
}

// The next communicator gets the same handle, with its ranks the other way round.
static void used_by_its_own_callback(void) {
    int key;
    CALL(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, use_while_freed, &key, NULL));
    CALL(MPI_Comm_dup(WORLD, &copy));
    CALL(MPI_Comm_set_attr(copy, key, NULL));
    CALL(MPI_Comm_free(&copy));
    CALL(MPI_Comm_split(WORLD, 0, -rank, &copy));
    CALL(MPI_Sendrecv_replace(in, 500, MPI_CHAR, next, 0, MPI_ANY_SOURCE, 0, WORLD, IGNORE), to(next, 500), 500);
    if (rank == 1) CALL(MPI_Send(out, 70, MPI_CHAR, 2, 0, copy), to(0, 70));
    if (rank == 0) CALL(MPI_Recv(in, 70, MPI_CHAR, 1, 0, copy, IGNORE), 70);
}

// Open MPI gives the request a new handle while its last message is on its way.
static void buffered_again(void) {
    static char buffer[1 << 20];
    MPI_Request request;
    if (rank == 0) {
        CALL(MPI_Buffer_attach(buffer, sizeof buffer));
        CALL(MPI_Bsend_init(out, 100000, MPI_CHAR, 1, 2, WORLD, &request));
        for (int i = 0; i < 5; i++) CALL(MPI_Start(&request), to(1, 100000)), wait_for(&request);
        CALL(MPI_Request_free(&request));
    }
    CALL(MPI_Barrier(WORLD));
    for (int i = 0; rank == 1 && i < 5; i++) CALL(MPI_Recv(in, 100000, MPI_CHAR, 0, 2, WORLD, IGNORE), 100000);
    CALL(MPI_Barrier(WORLD));
}

int main(void) {
    int level;
    CALL(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level));
    find_place(WORLD);
    freed_by_another_thread();
    used_by_its_own_callback();
    buffered_again();
    return end();
}
