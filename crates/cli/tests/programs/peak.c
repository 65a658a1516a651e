// peak COMMAND...: runs the command, and prints the peak memory in KiB of its largest process.
#include "common.h"
#include <sys/resource.h>

int main(int argc, char **argv) {
    pid_t child = fork();
    if (child == 0) MUST(execvp(argv[1], argv + 1) == 0);
    int status = status_of(child);
    struct rusage used;
    MUST(getrusage(RUSAGE_CHILDREN, &used) == 0);
    printf("%ld\n", used.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
