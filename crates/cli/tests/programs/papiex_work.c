// flags: -O0 -finstrument-functions
// Marks calipers and calls functions a known number of times. With an argument, a second thread
// does three times as much.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static void (*start)(int, char *), (*stop)(int);

static void touch(long pages) {
    long size = sysconf(_SC_PAGESIZE);
    char *memory = mmap(0, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * size, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; page++) memory[page * size] = 1;
}

static void descend(int depth) {
    if (depth > 1) descend(depth - 1);
    else touch(1000);
}

static void *work(void *rounds) {
    for (intptr_t round = 0; round < 2 * (intptr_t)rounds; round++) {
        start(1, "solve, fast");
        descend(5);
        stop(1);
    }
    start(2, (intptr_t)rounds == 1 ? "" : "other");
    stop(2);
    start(3, "left open");
    stop(4);
    return 0;
}

int main(int count, char **arguments) {
    start = dlsym(RTLD_DEFAULT, "papiex_start");
    stop = dlsym(RTLD_DEFAULT, "papiex_stop");
    work((void *)1);
    if (count > 1) {
        pthread_t thread;
        pthread_create(&thread, 0, work, (void *)3);
        pthread_join(thread, 0);
    }
}
