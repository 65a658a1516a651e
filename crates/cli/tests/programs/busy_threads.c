// busy_threads [brief]: writes 1000 bytes and spins in two threads until a file named "go" appears,
// then kills itself. With "brief" it does that at once.
#include "common.h"
#include <pthread.h>

static void *spin(void *unused) {
    while (access("go", F_OK) != 0) {}
    raise(SIGKILL);
    return unused;
}

int main(int argc, char **argv) {
    if (argc > 1) raise(SIGKILL);
    alarm(120); // so that a failed test leaves nothing behind
    append_payload(1000);
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, spin, NULL) == 0);
    spin(NULL);
}
