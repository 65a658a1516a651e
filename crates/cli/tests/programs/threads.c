// flags: -fopenmp
// threads pthread|c11|openmp: four threads, of which number N is named worker-N, writes N * 100
// bytes, touches N * 1000 pages, sleeps N * 5 times and computes for N * 20 ms.
// Each then prints its number, thread id, CPU time, minor faults and voluntary switches.
#include "common.h"
#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>

enum { THREADS = 4 };

static long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void work(long number) {
    char name[16];
    snprintf(name, sizeof name, "worker-%d", (char)number);
    pthread_setname_np(pthread_self(), name);
    append_payload(number * 100);

    size_t page = getpagesize(), size = number * 1000 * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page) memory[at] = 1;
    for (int i = 0; i < number * 5; i++) usleep(1000);
    while (cpu_ns() < number * 20000000) {}

    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    printf("%ld %d %ld %ld %ld\n", number, gettid(), cpu_ns(), usage.ru_minflt, usage.ru_nvcsw);
}

static void *posix_work(void *number) { return work((long)number), NULL; }
static int c11_work(void *number) { return work((long)number), 0; }

int main(int argc, char **argv) {
    MUST(argc == 2);
    if (is(argv[1], "openmp")) {
        // The main thread takes number 0 and does nothing, as in the other two ways.
#pragma omp parallel num_threads(THREADS + 1)
        if (omp_get_thread_num() > 0) work(omp_get_thread_num());
    } else if (is(argv[1], "c11")) {
        thrd_t thread[THREADS];
        for (long i = 0; i < THREADS; i++) thrd_create(&thread[i], c11_work, (void *)(i + 1));
        for (long i = 0; i < THREADS; i++) thrd_join(thread[i], NULL);
    } else {
        pthread_t thread[THREADS];
        for (long i = 0; i < THREADS; i++) pthread_create(&thread[i], NULL, posix_work, (void *)(i + 1));
        for (long i = 0; i < THREADS; i++) pthread_join(thread[i], NULL);
    }
    return 0;
}
