// Calls from threads, a signal handler and a forked child.
#include "sites.h"
#include <pthread.h>

static int fd;

static void handle(int signal) {
    PUT(fd, 3); // site: write=600 handle
    MUST(dprintf(fd, "%5d", signal) == 5); // site: write=1000 handle
}

static void *work(void *unused) {
    FILE *stream = fopen("payload.dat", "a");
    setvbuf(stream, NULL, _IONBF, 0);
    for (int turn = 0; turn < 50; turn++) {
        fwrite(block, 1, 7, stream); // site: write=1400 work
        raise(SIGUSR1);
        fwrite(block, 1, 11, stream); // site: write=2200 work
    }
    return unused;
}

int main(void) {
    fd = create("payload.dat");
    signal(SIGUSR1, handle);
    pthread_t threads[3];
    for (int at = 0; at < 3; at++) MUST(pthread_create(&threads[at], NULL, work, NULL) == 0);
    for (int at = 0; at < 3; at++) pthread_join(threads[at], NULL);
    pid_t child = fork();
    if (child == 0) _exit(work(NULL) != NULL);
    return status_of(child);
}
