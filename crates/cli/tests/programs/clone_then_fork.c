// The child of a clone, for which no fork handler runs, forks before it does anything else.
#include "common.h"
#include <sched.h>

static int child(void *unused) {
    pid_t grandchild = fork();
    if (grandchild == 0) append_payload(20), _exit(5);
    MUST(WEXITSTATUS(status_of(grandchild)) == 5);
    _exit(7);
}

int main(void) {
    static char stack[1 << 18] __attribute__((aligned(16)));
    MUST(WEXITSTATUS(status_of(clone(child, stack + sizeof stack, SIGCHLD, NULL))) == 7);
}
