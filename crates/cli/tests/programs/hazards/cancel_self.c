// Hazard: a lone thread cancels itself, and the next write must act on that instead of writing.
// expect: payload.dat read_bytes=0 write_bytes=10
#include "../common.h"

#include <pthread.h>

static void on_cancel(void *unused) {
    (void)unused;
    _exit(0);
}

int main(void) {
    int fd = create("payload.dat");
    put(fd, 10);
    pthread_cleanup_push(on_cancel, NULL);
    MUST(pthread_cancel(pthread_self()) == 0);
    put(fd, 500);
    pthread_cleanup_pop(0);
    return 1;
}
