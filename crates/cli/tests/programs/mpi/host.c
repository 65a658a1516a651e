// host PLUGIN: runs the plug-in's `main`. Only the plug-in is linked to MPI.
#include "../common.h"
#include <dlfcn.h>

int main(int argc, char **argv) {
    void *plugin = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
    MUST(plugin && !dlsym(RTLD_DEFAULT, "MPI_Init"));
    return ((int (*)(void))dlsym(plugin, "main"))();
}
