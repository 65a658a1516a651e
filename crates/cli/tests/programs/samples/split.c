// flags: -fomit-frame-pointer -fno-optimize-sibling-calls
// Spends three parts of its CPU time in `heavy` and one in `light`, in each of the threads and
// processes that its arguments ask for. Each prints its thread id and the two times.
#include "../common.h"
#include <limits.h>
#include <pthread.h>

static long longest_turn_ns = 3000000;

// A stall of a virtual machine can count as CPU time, but nothing runs or is sampled in it.
static long cpu_ns(void) {
    static __thread long last, sum;
    struct timespec clock;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
    long now = clock.tv_sec * 1000000000L + clock.tv_nsec, turn = now - last;
    last = now;
    return sum += turn < longest_turn_ns ? turn : longest_turn_ns;
}

#define SPIN(turns) for (long left = turns; left > 0; left--) __asm__ volatile("" : "+r"(left))

static long heavy_turns = 1000000, light_turns = 1000000;

// By the clock, since a shared core's speed varies.
static inline __attribute__((always_inline)) void inlined(long until_ns) {
    do SPIN(light_turns); while (cpu_ns() < until_ns); // line: inlined
}

__attribute__((noinline)) void heavy(long until_ns) {
    do SPIN(heavy_turns); while (cpu_ns() < until_ns); // line: heavy
}

__attribute__((noinline)) void light(long until_ns) {
    inlined(until_ns); // line: light
}

static long total_ns = 800000000;

__attribute__((noinline)) void *work(void *unused) {
    long start = cpu_ns();
    heavy(start + total_ns / 4 * 3); // line: work
    long middle = cpu_ns();
    light(start + total_ns);
    printf("%d %ld %ld\n", gettid(), middle - start, cpu_ns() - middle);
    fflush(stdout);
    return unused;
}

static void refuse(int signal) { _exit(100 + signal); }

int main(int count, char **arguments) {
    for (int number = 1; number < NSIG; number++)
        if (number != SIGCHLD) signal(number, refuse);
    if (count > 1) total_ns = atol(arguments[1]) * 1000000;
    // QEMU notices an overflow only on entering the kernel, so reading the clock would draw samples.
    if (count > 2 && is(arguments[2], "turns"))
        light_turns = total_ns, heavy_turns = 3 * total_ns, total_ns = 0, longest_turn_ns = LONG_MAX;
    if (count > 2 && is(arguments[2], "family")) {
        pid_t child = fork();
        if (child == 0) return work(NULL) != NULL;
        pthread_t thread;
        MUST(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
        MUST(status_of(child) == 0);
    }
    work(NULL);
    if (count > 2 && is(arguments[2], "killed")) raise(SIGKILL);
}
