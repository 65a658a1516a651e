// big_launcher fork|spawn COMMAND...: fills 256 MiB, then runs the command and waits for it.
#include "common.h"
#include <spawn.h>

int main(int argc, char **argv) {
    static volatile char memory[256 << 20];
    MUST(argc > 2);
    for (size_t at = 0; at < sizeof memory; at += 4096) memory[at] = 1;
    pid_t child;
    if (is(argv[1], "spawn")) MUST(posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) == 0);
    else if ((child = fork()) == 0) MUST(execvp(argv[2], argv + 2) == 0);
    status_of(child);
    return 0;
}
