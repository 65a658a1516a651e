// workload calls      prints "NAME NANOSECONDS" for each operation: the best of many batches
// workload threads N  starts N threads that each write once, prints its pid and sleeps
#include "../../tests/programs/common.h"
#include <pthread.h>
#include <sched.h>
#include <time.h>

static int null, zero, file;
static FILE *unbuffered;
static pthread_barrier_t written;

static inline void read_timestamp(void) {
#ifdef __x86_64__
    __asm__ volatile("rdtsc" : : : "rax", "rdx");
#else
    __asm__ volatile("mrs x0, cntvct_el0" : : : "x0");
#endif
}

static void *nothing(void *unused) { return unused; }

static void two_timestamps(void) { read_timestamp(), read_timestamp(); }
static void write_null(void) { put(null, 1); }
static void read_zero(void) { MUST(read(zero, block, 1) == 1); }
static void pread_file(void) { MUST(pread(file, block, 1, 0) == 1); }
static void unbuffered_fputc(void) { MUST(fputc('x', unbuffered) != EOF); }

static void open_read_close(void) {
    int fd = open("payload.dat", O_RDONLY);
    MUST(read(fd, block, 1) == 1 && close(fd) == 0);
}

static void create_join(void) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static void print_best(const char *name, void (*operation)(void), int batch_size) {
    double best = 1e18;
    for (int batch = 0; batch < 100; batch++) {
        double start = now_ns();
        for (int i = 0; i < batch_size; i++) operation();
        double each = (now_ns() - start) / batch_size;
        if (each < best) best = each;
    }
    printf("%s %.2f\n", name, best);
}

#define TIME(operation, batch_size) print_best(#operation, operation, batch_size)

static void time_calls(void) {
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    MUST(sched_setaffinity(0, sizeof here, &here) == 0);

    zero = open("/dev/zero", O_RDONLY);
    put(file = create("payload.dat"), 1);
    unbuffered = fopen("/dev/null", "w");
    setvbuf(unbuffered, NULL, _IONBF, 0);
    TIME(two_timestamps, 10000);
    TIME(write_null, 2000);
    TIME(read_zero, 2000);
    TIME(pread_file, 2000);
    TIME(unbuffered_fputc, 2000);
    TIME(open_read_close, 300);
    TIME(create_join, 30);
}

static void *write_and_sleep(void *unused) {
    write_null();
    pthread_barrier_wait(&written);
    pause();
    return unused;
}

static void hold_threads(int count) {
    pthread_t thread;
    pthread_barrier_init(&written, NULL, count + 1);
    for (int i = 0; i < count; i++) MUST(pthread_create(&thread, NULL, write_and_sleep, NULL) == 0);
    pthread_barrier_wait(&written);
    dprintf(1, "%d\n", getpid());
    sleep(120);
}

int main(int argc, char **argv) {
    null = open("/dev/null", O_WRONLY);
    if (argc == 3 && is(argv[1], "threads")) hold_threads(atoi(argv[2]));
    else time_calls();
    return 0;
}
