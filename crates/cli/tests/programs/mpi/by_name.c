// flags: -Wl,--as-needed
// by_name LIBRARY: takes a place in the ring of ring.c, and looks each function up by its name.
#include "books.h"
#include <dlfcn.h>

#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)dlsym(library, #global))
#define BY_NAME(name, arguments, ...) \
    ({ MUST(((__typeof__(name) *)dlsym(library, #name))arguments == 0); BOOK(name, ##__VA_ARGS__); })

int main(int argc, char **argv) {
    MUST(!dlsym(RTLD_DEFAULT, "MPI_Init"));
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    MUST(library);
    BY_NAME(MPI_Init, (NULL, NULL));
    BY_NAME(MPI_Comm_rank, (WORLD, &rank));
    BY_NAME(MPI_Comm_size, (WORLD, &ranks));
    next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    fprintf(books, "rank %d\n", rank);
    memset(out, 'a' + rank, sizeof out);
    BY_NAME(MPI_Sendrecv, (out, 10 + rank, MPI_INT, next, 0, in, 99, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE),
            to(next, 40 + 4 * rank), 40 + 4 * previous);
    BY_NAME(MPI_Allreduce, (out, in, 3, MPI_INT, MPI_MAX, WORLD), 12);
    BY_NAME(MPI_Finalize, ());
    return 0;
}
