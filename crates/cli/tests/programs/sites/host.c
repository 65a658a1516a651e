// host [delete] LIBRARY...: runs each library in turn. With `delete`, it then waits for the file
// `go` and deletes them.
#include "sites.h"
#include <dlfcn.h>

int main(int count, char **arguments) {
    int fd = create("payload.dat"), deletes = is(arguments[1], "delete");
    FILE *stream = fdopen(fd, "a");
    setvbuf(stream, NULL, _IONBF, 0);
    int (*first)(int, FILE *) = NULL;
    for (int at = 1 + deletes; at < count; at++) {
        void *library = dlopen(arguments[at], RTLD_NOW);
        MUST(library);
        int (*run)(int, FILE *) = dlsym(library, "run");
        if (!first) first = run;
        run(fd, stream);
        MUST(dlclose(library) == 0);
        if (at == 2 + deletes) puts(run == first ? "same address" : "another address");
    }
    if (!deletes) return 0;
    fflush(stdout);
    for (int turn = 0; access("go", F_OK) != 0; turn++) MUST(turn < 10000 && usleep(10000) == 0);
    for (int at = 2; at < count; at++) unlink(arguments[at]);
}
