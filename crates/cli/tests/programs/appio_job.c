// Known calls in two threads and a child. It ends by SIGKILL, and prints nothing.
#include "common.h"
#include <pthread.h>

static int null, closed_by_main;

static void *work(void *unused) {
    closed_by_main = create("a"), create("b"), create("c");
    for (int i = 0; i < 3; i++) put(null, 10);
    return unused;
}

int main(void) {
    pthread_t thread;
    null = open("/dev/null", O_WRONLY);
    MUST(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    close(closed_by_main);
    pid_t child = fork();
    if (child == 0) {
        MUST(syscall(SYS_write, null, block, 7) == 7);
        _exit(close(null));
    }
    MUST(status_of(child) == 0);
    MUST(fwrite(block, 1, 90, fdopen(null, "w")) == 90);
    raise(SIGKILL);
}
