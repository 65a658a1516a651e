// Makes 40,000 writes of 3 bytes, from 400 threads to 100 files. All stay alive and open to the
// end, so nothing that measures them can be freed.
#include "common.h"
#include <pthread.h>

enum { THREADS = 400, FILES = 100 };
static int files[FILES];
static pthread_barrier_t all_done;

static void *write_to_each(void *unused) {
    for (int i = 0; i < FILES; i++) put(files[i], 3);
    pthread_barrier_wait(&all_done);
    return unused;
}

int main(void) {
    for (int i = 0; i < FILES; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d.dat", i);
        files[i] = create(name);
    }
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_done, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) MUST(pthread_create(&threads[i], NULL, write_to_each, NULL) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
