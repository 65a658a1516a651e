// Looks for MPI as programs do that can use it but need not, and prints what it finds.
#include "../common.h"
#include <dlfcn.h>

__attribute__((weak)) int MPI_Init(int *, char ***), MPI_Initialized(int *), PMPI_Init(int *, char ***);
__attribute__((weak)) void mpi_init_(int *);

int main(void) {
    const char *names[] = {"MPI_Init", "MPI_Comm_rank", "PMPI_Send", "mpi_init_", "mpi_send_f08_", "MPI_INIT"};
    int found = !!MPI_Init + !!MPI_Initialized + !!PMPI_Init + !!mpi_init_;
    void *scopes[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW), dlopen("libm.so.6", RTLD_NOW)};
    MUST(!dlerror());
    for (int scope = 0; scope < 4; scope++)
        for (int i = 0; i < 6; i++) found += dlsym(scopes[scope], names[i]) || !dlerror();
    printf("found %d\n", found);
    return 0;
}
