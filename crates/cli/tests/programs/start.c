// start WAY: starts one child in that way. The parent writes 100 and 3 bytes, the child 20.
// The child exits with 7, and prints its environment if it is a new program.
#include "common.h"
#include <sched.h>
#include <spawn.h>

static char *self;
static char *own_environment[] = {"ONLY=this", NULL}, *no_environment[] = {NULL};

static int child(void *unused) {
    (void)unused;
    append_payload(20);
    _exit(7);
}

static void exec_child(const char *way, char **args) {
    if (is(way, "execve")) execve(self, args, own_environment);
    if (is(way, "execv")) execv(self, args);
    if (is(way, "execvp")) execvp("start", args);
    if (is(way, "execvpe")) execvpe("start", args, own_environment);
    if (is(way, "execl")) execl(self, "start", "child", NULL);
    if (is(way, "execlp")) execlp("start", "start", "child", NULL);
    if (is(way, "execle")) execle(self, "start", "child", NULL, own_environment);
    if (is(way, "fexecve")) fexecve(open(self, O_RDONLY | O_CLOEXEC), args, own_environment);
    if (is(way, "execveat")) execveat(AT_FDCWD, self, args, own_environment, 0);
    if (is(way, "raw_execve")) syscall(SYS_execve, self, args, own_environment);
    if (is(way, "empty_environment")) execve(self, args, no_environment);
    if (is(way, "cleared_environment") && clearenv() == 0) execv(self, args);
    if (is(way, "failed_exec") && execv("/absent/program", args) < 0) child(NULL);
    MUST(!"the exec happens");
}

static int through_shell(const char *way) {
    char command[4200], line[4096];
    snprintf(command, sizeof command, "exec '%s' child", self);
    if (is(way, "system_cleared")) clearenv();
    if (!is(way, "popen")) return system(command);
    FILE *pipe = popen(command, "r");
    while (fgets(line, sizeof line, pipe)) fputs(line, stdout);
    return pclose(pipe);
}

static int run_child(const char *way) {
    static char stack[1 << 18] __attribute__((aligned(16)));
    char *args[] = {"start", "child", NULL};
    pid_t pid = -1;
    if (is(way, "system") || is(way, "system_cleared") || is(way, "popen")) {
        return through_shell(way);
    } else if (is(way, "fork")) {
        pid = fork();
    } else if (is(way, "bare_fork")) {
        pid = _Fork();
    } else if (is(way, "raw_clone")) {
        pid = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    } else if (is(way, "clone")) {
        pid = clone(child, stack + sizeof stack, SIGCHLD, NULL);
    } else if (is(way, "vfork")) {
        if ((pid = vfork()) == 0) _exit(execv(self, args));
    } else if (is(way, "posix_spawn")) {
        MUST(posix_spawn(&pid, self, NULL, NULL, args, no_environment) == 0);
    } else if (is(way, "posix_spawnp")) {
        MUST(posix_spawnp(&pid, "start", NULL, NULL, args, environ) == 0);
    } else if ((pid = fork()) == 0) {
        exec_child(way, args);
    }
    if (pid == 0) child(NULL);
    return status_of(pid);
}

int main(int argc, char **argv) {
    MUST(argc == 2);
    if (is(argv[1], "child")) {
        for (char **entry = environ; *entry; entry++) puts(*entry);
        fflush(stdout);
        child(NULL);
    }
    self = argv[0];
    append_payload(100);
    int status = run_child(argv[1]);
    append_payload(3);
    printf("child status %d\n", status);
    return 0;
}
