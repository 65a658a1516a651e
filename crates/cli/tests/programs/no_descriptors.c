// Executes its arguments with every descriptor taken, until the exec closes them.
#include "common.h"
#include <sys/resource.h>

int main(int argc, char **argv) {
    MUST(argc > 1 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
    while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0) {}
    MUST(execvp(argv[1], argv + 1) == 0);
}
