// orphan before|after: parent and child use 0.2 s and 0.4 s of CPU time, and the parent is killed
// without having waited. The child has ended before that, or ends after it.
#include "common.h"
#include <time.h>

static void burn(long long ns) {
    struct timespec used;
    do clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    while (used.tv_sec * 1000000000LL + used.tv_nsec < ns);
}

int main(int argc, char **argv) {
    MUST(argc == 2);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        burn(400000000);
        close(create("burnt"));
        while (is(argv[1], "after") && getppid() == parent) usleep(1000);
        return 0;
    }
    while (access("burnt", F_OK) != 0) usleep(1000);
    if (is(argv[1], "before")) MUST(waitid(P_PID, child, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
    burn(200000000);
    raise(SIGKILL);
}
