// workload calls      prints for each operation its name and the best batch's nanoseconds for
//                     one call, then the same for its yardstick
// workload calls OP   the same in fewer batches, for the timestamps and one operation
// workload threads N  starts N threads that each write once, prints its pid and sleeps
#include "../../tests/programs/common.h"
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <time.h>

static int null, zero, file, empty[2];
static FILE *unbuffered;
static const char *chosen;
static pthread_barrier_t written;

static inline void read_timestamp(void) {
#ifdef __x86_64__
    __asm__ volatile("rdtsc" : : : "rax", "rdx");
#else
    __asm__ volatile("mrs x0, cntvct_el0" : : : "x0");
#endif
}

// A system call that no preloaded library can see.
static inline long direct(long number, long a, long b, long c, long d) {
#ifdef __x86_64__
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                  x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#endif
}

static void *nothing(void *unused) { return unused; }

static void two_timestamps(void) { read_timestamp(), read_timestamp(); }
static void write_null(void) { put(null, 1); }
static void read_zero(void) { MUST(read(zero, block, 1) == 1); }
static void pread_file(void) { MUST(pread(file, block, 1, 0) == 1); }
static void unbuffered_fputc(void) { MUST(fputc('x', unbuffered) != EOF); }
static void failing_read(void) { MUST(read(empty[0], block, 1) == -1); }
static void seek_file(void) { MUST(lseek(file, 0, SEEK_SET) == 0); }
static void poll_ready(void) { MUST(ppoll(&(struct pollfd){zero, POLLIN, 0}, 1, NULL, NULL) == 1); }
static void stat_path(void) { MUST(stat("payload.dat", &(struct stat){0}) == 0); }

static void alternating_write(void) {
    static int turn;
    if (turn ^= 1) MUST(write(null, block, 1) == 1);
    else MUST(write(null, block, 2) == 2);
}

static void alternating_fputc(void) {
    static int turn;
    if (turn ^= 1) MUST(fputc('x', unbuffered) == 'x');
    else MUST(fputc('y', unbuffered) == 'y');
}

// Null without the probe, so that all that a region takes counts as added.
__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *),
    papiex_start(int, char *), papiex_stop(int);

static inline void region(const char *name) {
    if (nonius_region_begin) nonius_region_begin(name), nonius_region_end(name);
}

static void empty_region(void) { region("halo exchange"); }

static void regions_in_turn(void) {
    static const char *const names[] = {"assemble", "precondition", "solve", "write the checkpoint"};
    static unsigned turn;
    region(names[turn++ % 4]);
}

static void empty_caliper(void) {
    if (papiex_start) papiex_start(1, "solve"), papiex_stop(1);
}

static void open_read_close(void) {
    int fd = open("payload.dat", O_RDONLY);
    MUST(read(fd, block, 1) == 1 && close(fd) == 0);
}

static void create_join(void) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void no_yardstick(void) {}
static void direct_write(void) { MUST(direct(SYS_write, null, (long)block, 1, 0) == 1); }
static void direct_read(void) { MUST(direct(SYS_read, zero, (long)block, 1, 0) == 1); }
static void direct_pread(void) { MUST(direct(SYS_pread64, file, (long)block, 1, 0) == 1); }
static void direct_failing_read(void) { MUST(direct(SYS_read, empty[0], (long)block, 1, 0) < 0); }
static void direct_seek(void) { MUST(direct(SYS_lseek, file, 0, SEEK_SET, 0) == 0); }
static void direct_poll(void) { MUST(direct(SYS_ppoll, (long)&(struct pollfd){zero, POLLIN, 0}, 1, 0, 0) == 1); }

static void direct_stat(void) {
    MUST(direct(SYS_newfstatat, AT_FDCWD, (long)"payload.dat", (long)&(struct stat){0}, 0) == 0);
}

static void direct_open_read_close(void) {
    long fd = direct(SYS_openat, AT_FDCWD, (long)"payload.dat", O_RDONLY, 0);
    MUST(direct(SYS_read, fd, (long)block, 1, 0) == 1 && direct(SYS_close, fd, 0, 0, 0) == 0);
}

static void keep_best(double *best, void (*operation)(void), int batch_size) {
    long start = now_ns();
    for (int i = 0; i < batch_size; i++) operation();
    double each = (double)(now_ns() - start) / batch_size;
    if (each < *best) *best = each;
}

// The kernel's part of a call drifts between runs by more than the probe adds. The yardstick does
// that part alone, in alternate batches, so that the drift can be taken out.
static void print_best(const char *name, void (*operation)(void), void (*yardstick)(void), int batch_size) {
    if (chosen && !is(name, chosen) && operation != two_timestamps) return;
    double best[2] = {1e18, 1e18};
    for (int batch = 0; batch < (chosen ? 100 : 500); batch++) {
        keep_best(&best[0], operation, batch_size);
        keep_best(&best[1], yardstick, batch_size);
    }
    printf("%s %.2f %.2f\n", name, best[0], best[1]);
}

#define TIME(operation, yardstick, batch_size) print_best(#operation, operation, yardstick, batch_size)

// Each writes one byte through its language's runtime, from the library of its own name.
static void time_runtime(const char *name) {
    if (chosen) return;
    char path[64];
    snprintf(path, sizeof path, "./%s.so", name);
    void (*operation)(void) = dlsym(dlopen(path, RTLD_NOW), name);
    MUST(operation != NULL);
    // In C++ and Rust the collector must first say where the program's own code begins.
    operation();
    usleep(300000);
    print_best(name, operation, direct_write, 200);
}

static void time_calls(void) {
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    MUST(sched_setaffinity(0, sizeof here, &here) == 0);

    zero = open("/dev/zero", O_RDONLY);
    put(file = create("payload.dat"), 1);
    unbuffered = fopen("/dev/null", "w");
    setvbuf(unbuffered, NULL, _IONBF, 0);
    MUST(pipe2(empty, O_NONBLOCK) == 0);
    TIME(two_timestamps, no_yardstick, 2000);
    TIME(write_null, direct_write, 200);
    TIME(read_zero, direct_read, 200);
    TIME(pread_file, direct_pread, 200);
    TIME(alternating_write, direct_write, 200);
    TIME(failing_read, direct_failing_read, 200);
    TIME(seek_file, direct_seek, 200);
    TIME(poll_ready, direct_poll, 200);
    TIME(unbuffered_fputc, direct_write, 200);
    TIME(alternating_fputc, direct_write, 200);
    time_runtime("cxx_stream");
    time_runtime("fortran_unit");
    time_runtime("rust_file");
    TIME(stat_path, direct_stat, 50);
    TIME(open_read_close, direct_open_read_close, 50);
    TIME(create_join, no_yardstick, 8);
    // From here on the C library makes each call a cancellation point.
    print_best("threaded_read", read_zero, direct_read, 200);
    TIME(empty_region, no_yardstick, 1000);
    TIME(regions_in_turn, no_yardstick, 1000);
    TIME(empty_caliper, no_yardstick, 1000);
    if (nonius_region_begin) nonius_region_begin("output");
    print_best("write_in_region", write_null, direct_write, 200);
    if (nonius_region_end) nonius_region_end("output");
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
    else chosen = argv[2], time_calls();
    return 0;
}
