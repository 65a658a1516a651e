// end WAY [WAIT]: writes 1000 bytes, fills 64 MiB and ends in that way, with 5 if it exits.
// With WAIT, a grandchild does so, and its parent collects it with that call.
#include "common.h"
#include <pthread.h>
#include <sys/resource.h>

static void *idle(void *unused) {
    for (;;) pause();
    return unused;
}

static void *exit_after(void *thread) {
    pthread_join((pthread_t)thread, NULL);
    exit(5);
}

static void die_by(int signal_number) {
    signal(signal_number, SIG_DFL);
    kill(getpid(), signal_number);
}

static void end(const char *way) {
    static volatile char memory[64 << 20];
    for (size_t at = 0; at < sizeof memory; at += 1024) memory[at] = 1;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    append_payload(1000);

    pthread_t thread;
    if (is(way, "exit")) exit(5);
    if (is(way, "immediate_exit")) _exit(5);
    if (is(way, "quick_exit")) quick_exit(5);
    if (is(way, "raw_exit")) syscall(SYS_exit_group, 5);
    if (is(way, "threads_alive")) {
        for (int i = 0; i < 3; i++) pthread_create(&thread, NULL, idle, NULL);
        exit(5);
    }
    if (is(way, "main_thread_first")) {
        pthread_create(&thread, NULL, exit_after, (void *)pthread_self());
        pthread_exit(NULL);
    }
    if (is(way, "abort")) abort();
    if (is(way, "crash")) *(volatile char *)(size_t)memory[1] = 1;
    if (is(way, "sigterm")) die_by(SIGTERM);
    if (is(way, "sigpipe")) die_by(SIGPIPE);
    if (is(way, "sigkill")) die_by(SIGKILL);
    MUST(!"the way is known");
}

static void collect(const char *call, pid_t pid) {
    siginfo_t info;
    int status;
    if (is(call, "wait")) MUST(wait(NULL) == pid);
    else if (is(call, "wait3")) MUST(wait3(&status, 0, NULL) == pid);
    else if (is(call, "wait4")) MUST(wait4(pid, NULL, 0, &(struct rusage){0}) == pid);
    else if (is(call, "waitid")) MUST(waitid(P_PID, pid, &info, WEXITED) == 0);
    else status_of(pid);
}

int main(int argc, char **argv) {
    MUST(argc >= 2);
    if (argc == 2) end(argv[1]);
    pid_t child = fork();
    if (child) return status_of(child) != 0;
    pid_t grandchild = fork();
    if (grandchild == 0) end(argv[1]);
    collect(argv[2], grandchild);
    return 0;
}
