// Threads that share nothing and that nothing orders, one after another. A race detector must not
// see the probe pass its own memory from one to the next. They write 40 bytes of payload.dat.
#include "../common.h"
#include <pthread.h>
#include <stdatomic.h>

static atomic_int finished;

// Each has a descriptor of its own, which stays open: a detector orders the users of one.
static void *work(void *unused) {
    put(create("payload.dat"), 1);
    atomic_fetch_add_explicit(&finished, 1, memory_order_relaxed);
    return unused;
}

int main(void) {
    for (int started = 1; started <= 40; started++) {
        pthread_t thread;
        MUST(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_detach(thread) == 0);
        do usleep(1000);
        while (atomic_load_explicit(&finished, memory_order_relaxed) < started);
    }
    return 0;
}
