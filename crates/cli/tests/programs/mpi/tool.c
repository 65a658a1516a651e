// flags: -shared -fPIC
// Another PMPI tool. It makes calls of its own, and logs each caller's address in `tool.RANK`.
#include "../common.h"
#include <dlfcn.h>
#include <mpi.h>

static void note(const char *function, char *caller) {
    int rank, word = 0;
    char name[32];
    Dl_info module;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Sendrecv_replace(&word, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    snprintf(name, sizeof name, "tool.%d", rank);
    MUST(dladdr(caller, &module));
    int log = create(name);
    dprintf(log, "%s %s+%#lx\n", function, basename(module.dli_fname), caller - (char *)module.dli_fbase);
    close(log);
}

#define NOTE() note(__func__, __builtin_return_address(0))

int MPI_Init(int *argc, char ***argv) {
    int code = PMPI_Init(argc, argv);
    NOTE();
    return code;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
    NOTE();
    return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

// It does this one's work through another function.
int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    NOTE();
    return PMPI_Waitany(1, request, &(int){0}, status);
}

int MPI_Finalize(void) {
    NOTE();
    return PMPI_Finalize();
}
