// Prints what a program inherits: environment, descriptors, signal settings and limits.
#include "common.h"
#include <sys/resource.h>
#include <sys/stat.h>

int main(void) {
    for (char **entry = environ; *entry; entry++) puts(*entry);

    // Counters, where there are any, sit above these numbers.
    for (int fd = 0; fd < 256; fd++) {
        struct stat file;
        if (fstat(fd, &file) != 0) continue;
        printf("descriptor %d: type %o, flags %o, %d\n", fd, file.st_mode & S_IFMT,
               fcntl(fd, F_GETFL), fcntl(fd, F_GETFD));
    }

    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigismember(&blocked, number) == 1) printf("blocked %d\n", number);
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            printf("%s %d\n", action.sa_handler == SIG_IGN ? "ignored" : "handled", number);
    }

    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        getrlimit(resource, &limit);
        printf("limit %d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    }
    printf("umask %o, nice %d\n", umask(0), getpriority(PRIO_PROCESS, 0));
    printf("children %d\n", waitpid(-1, NULL, WNOHANG | __WALL) != -1);
    return 0;
}
