// kernel_cpu COMMAND...: runs the command, then prints on a last line the nanoseconds of CPU
// time that the kernel charged to it and to all its descendants.
#include "common.h"
#include <sys/prctl.h>
#include <sys/resource.h>

static long nanoseconds(struct timeval time) { return time.tv_sec * 1000000000L + time.tv_usec * 1000L; }

int main(int argc, char **argv) {
    MUST(argc > 1 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    pid_t pid = fork();
    if (pid == 0) MUST(execvp(argv[1], argv + 1) == 0);
    int status = status_of(pid);
    while (wait(NULL) > 0) {}
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("\n%ld\n", nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime));
    return status != 0;
}
