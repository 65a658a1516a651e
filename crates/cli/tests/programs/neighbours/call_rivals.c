// Calls each function of rival.c, and writes 10 bytes of payload.dat.
#include "../common.h"

static pid_t start(int (*exec)(const char *, char *const *)) {
    pid_t child = fork();
    if (child == 0) MUST(exec("/usr/bin/env", (char *[]){"env", NULL}) == 0);
    return child;
}

// The child prints first, so that the order of lines is fixed.
static pid_t ended(pid_t child) {
    siginfo_t info;
    MUST(syscall(SYS_waitid, P_PID, child, &info, WEXITED | WNOWAIT, NULL) == 0);
    return child;
}

int main(void) {
    MUST(system("exit 3") == 3 << 8);
    MUST(pclose(popen("exit 4", "r")) == 4 << 8);
    MUST(status_of(ended(start(execv))) == 0);
    MUST(ended(start(execvp)) && wait(NULL) > 0);
    MUST(ended(start(execv)) && wait3(NULL, 0, NULL) > 0);
    siginfo_t info;
    MUST(waitid(P_PID, ended(start(execv)), &info, WEXITED) == 0);
    append_payload(10);
    return 0;
}
