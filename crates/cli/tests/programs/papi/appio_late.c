// Calls that are bound after the set has started: in a new library, by dlsym, and syscall().
#define _GNU_SOURCE
#include "appio_tool.h"
#include "check.h"
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

extern const struct tool appio_tool;

int main(void) {
    appio_tool.start();
    appio_tool.reset();
    CHECK(dlopen("libplugin.so", RTLD_NOW));
    ssize_t (*found)(int, const void *, size_t) = dlsym(RTLD_DEFAULT, "write");
    EQUAL(found(1, "de", 2), 2);
    EQUAL(syscall(SYS_write, 1, "f", 1), 1);
    FILE *temporary = tmpfile();
    CHECK(freopen("/dev/null", "r", temporary));
    appio_tool.expect(__LINE__, "WRITE_CALLS=3 WRITE_BYTES=6 WRITE_BLOCK_SIZE=2 WRITE_USEC>=0 OPEN_CALLS=2 OPEN_FDS=1");
    return 0;
}
