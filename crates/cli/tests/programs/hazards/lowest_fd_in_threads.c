// Hazard: a monitor that opens a file for a moment, as a thread starts or ends, takes the number
// that another thread's open() is about to get.
// The probe waits at least 320 microseconds for an open() that is under way, but not for ever, so
// a call that took longer, as when its thread was preempted, is not judged.
// expect: payload.dat read_bytes=0 write_bytes=300
#include "../common.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 300, PATIENCE_NS = 320000 };
static atomic_int finished;

static void *nothing(void *unused) { return unused; }

static void *churn(void *fd) {
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        MUST(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
        put((long)fd, 1);
    }
    finished = 1;
    return NULL;
}

int main(void) {
    long payload = create("payload.dat"), wrong = 0;
    int lowest = dup(payload);
    close(lowest);
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, churn, (void *)payload) == 0);
    while (!finished) {
        long start = now_ns();
        int fd = open("/dev/null", O_RDONLY);
        wrong += fd != lowest && now_ns() - start < PATIENCE_NS;
        close(fd);
        sched_yield();
    }
    pthread_join(thread, NULL);
    printf("%ld descriptors were not the lowest\n", wrong);
}
