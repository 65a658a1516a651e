// A program with a write() of its own. It opens the library in the way that its argument names,
// and prints why an appio event is refused.
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <papi.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void *data, size_t size) { return syscall(SYS_write, fd, data, size); }

#define CALL(name) ((__typeof__(name) *)dlsym(library, #name))

int main(int argc, char **argv) {
    int apart = strcmp(argv[1], "dlmopen") == 0, set = PAPI_NULL;
    void *library = dlmopen(apart ? LM_ID_NEWLM : LM_ID_BASE, argv[2], RTLD_NOW);
    CHECK(library);
    EQUAL(CALL(PAPI_library_init)(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(CALL(PAPI_create_eventset)(&set), PAPI_OK);
    CHECK(CALL(PAPI_add_named_event)(set, "appio:::WRITE_BYTES") < 0);
    CALL(PAPI_perror)("refused");
    CHECK(CALL(PAPI_get_component_info)(CALL(PAPI_get_component_index)("appio"))->disabled < 0);
    return 0;
}
