// Hazard: posix_spawn stores the pid before a signal that came meanwhile is handled, as a handler
// of SIGCHLD relies on. A monitor that stores it afterwards is too late.
#include "../common.h"
#include <spawn.h>
#include <sys/stat.h>

static pid_t child;
static volatile sig_atomic_t was_known = -1;

static void handle(int signal) { was_known = *(volatile pid_t *)&child > 0; }

int main(void) {
    MUST(mkfifo("first", 0600) == 0 && mkfifo("second", 0600) == 0);
    signal(SIGUSR1, handle);
    // Between its two opens, the new child is keeping its parent inside posix_spawn.
    pid_t helper = fork();
    if (helper == 0) {
        MUST(open("first", O_WRONLY) >= 0 && kill(getppid(), SIGUSR1) == 0);
        _exit(open("second", O_WRONLY) < 0);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 8, "first", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 9, "second", O_RDONLY, 0);
    MUST(posix_spawnp(&child, "true", &actions, NULL, (char *[]){"true", NULL}, environ) == 0);
    MUST(status_of(child) == 0 && status_of(helper) == 0);
    MUST(unlink("first") == 0 && unlink("second") == 0);
    printf("the handler knew the pid: %d\n", was_known);
}
