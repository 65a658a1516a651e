// Makes a child that is killed before it does anything that the probe would see.
#include "common.h"

int main(void) {
    pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) kill(getpid(), SIGKILL);
    MUST(WTERMSIG(status_of(child)) == SIGKILL);
    return 0;
}
