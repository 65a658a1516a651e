// With -DLIBRARY, an MPI whose handles are like no real one's. Without, a program that uses it.
#include "../common.h"

int MPI_Init(int *, char ***), MPI_Comm_rank(const char *, int *), MPI_Finalize(void),
    MPI_Send(const void *, int, const char *, int, int, const char *);

#ifdef LIBRARY
#define DEFINE(name) \
    extern __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)))

int PMPI_Init(int *argc, char ***argv) { return puts("init") < 0; }
int PMPI_Finalize(void) { return puts("finalize") < 0; }
int PMPI_Comm_rank(const char *comm, int *rank) { return *rank = 0, printf("rank in %s\n", comm) < 0; }
int PMPI_Comm_size(const char *comm, int *size) { return *size = 1, printf("size of %s\n", comm) < 0; }
int PMPI_Type_size(const char *type, int *size) { return *size = 1, printf("size of %s\n", type) < 0; }
int PMPI_Get_library_version(char *text, int *length) { return *length = sprintf(text, "Made-up MPI 1.0"), 0; }
int PMPI_Send(const void *data, int count, const char *type, int peer, int tag, const char *comm) {
    return printf("%d %s to %d in %s\n", count, type, peer, comm) < 0;
}
DEFINE(Init); DEFINE(Finalize); DEFINE(Comm_rank); DEFINE(Comm_size); DEFINE(Type_size);
DEFINE(Get_library_version); DEFINE(Send);
#else
int main(void) {
    int rank;
    return MPI_Init(NULL, NULL) || MPI_Comm_rank("all", &rank) || MPI_Send("abc", 3, "letters", rank, 0, "all") ||
           MPI_Finalize();
}
#endif
