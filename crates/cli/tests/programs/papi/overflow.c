// Overflow handlers on software events: by the kernel and by the timer.
#include "sets.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile long long calls[2], read_inside, stop_after;
static int expected_set;
static char *first_address, *last_address;

static void handler(int set, void *address, long long vector, void *context) {
    mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    EQUAL(registers->gregs[REG_RIP], (long long)address);
#else
    EQUAL(registers->pc, (long long)address);
#endif
    CHECK(set == expected_set && (char *)address >= first_address && (char *)address < last_address);
    int indexes[2], count = 2;
    OK(PAPI_get_overflow_event_index(set, vector, indexes, &count));
    for (int at = 0; at < count; at++) calls[indexes[at]]++, vector ^= 1 << indexes[at];
    EQUAL(vector, 0);
    read_inside = current(set);
    if (calls[0] == stop_after) OK(PAPI_stop(set, NULL));
    errno = EDOM;
}

static void count(int set, long pages) {
    calls[0] = calls[1] = errno = 0;
    OK(PAPI_start(set));
    touch(pages);
    CHECK(errno != EDOM);
}

static void by_the_kernel(void) {
    int set = expected_set = SET(FAULTS, MINOR_FAULTS), faults = code_of(FAULTS), minor = code_of(MINOR_FAULTS);
    first_address = __start_touching, last_address = __stop_touching, stop_after = -1;
    EQUAL(PAPI_overflow(set, code_of(CLOCK), 1, 0, handler), PAPI_ENOEVNT);
    EQUAL(PAPI_overflow(set, faults, -1, 0, handler), PAPI_EINVAL);
    EQUAL(PAPI_overflow(set, faults, 0, 0, handler), PAPI_EINVAL);
    OK(PAPI_overflow(set, faults, 100, 0, handler));
    EQUAL(PAPI_overflow(set, minor, 7, PAPI_OVERFLOW_FORCE_SW, handler), PAPI_ECNFLCT);
    OK(PAPI_overflow(set, minor, 37, 0, NULL));
    EQUAL(state_of(set), PAPI_STOPPED | PAPI_OVERFLOWING);
    EQUAL(PAPI_attach(set, getppid()), PAPI_EINVAL);

    settle();
    for (int round = 0; round < 2; round++) {
        count(set, 1099);
        EQUAL(stopped(set), 1099);
        EQUAL(calls[0], 10);
        EQUAL(calls[1], 29);
        EQUAL(read_inside, 29 * 37);
    }

    OK(PAPI_overflow(set, minor, 0, 0, NULL));
    settle();
    stop_after = 3;
    count(set, 1099);
    CHECK(calls[0] == 3 && calls[1] == 0 && state_of(set) & PAPI_STOPPED);
    EQUAL(current(set), 300);

    stop_after = -1;
    OK(PAPI_overflow(set, faults, 0, 0, NULL));
    EQUAL(state_of(set), PAPI_STOPPED);
    count(set, 1099);
    EQUAL(calls[0], 0);
    stopped(set);
    discard(set);
}

static void spin_for(int clock, long long nanoseconds) {
    for (long long end = current(clock) + nanoseconds; current(clock) < end;) spin(100000);
}

static void by_the_timer(void) {
    int set = expected_set = SET(FAULTS), clock = SET(CLOCK);
    first_address = NULL, last_address = (char *)-1, calls[0] = 0;
    PAPI_option_t option = {.itimer.ns = 1000000};
    OK(PAPI_set_opt(PAPI_DEF_ITIMER_NS, &option));
    OK(PAPI_overflow(set, code_of(FAULTS), 50, PAPI_OVERFLOW_FORCE_SW, handler));
    settle();
    CHECK(PAPI_start(clock) == PAPI_OK && PAPI_start(set) == PAPI_OK);
    touch(49), spin_for(clock, 50000000);
    EQUAL(calls[0], 0);
    for (long pages = 1, expected = 1; expected <= 3; pages = 50, expected++) {
        touch(pages);
        while (calls[0] < expected && current(clock) < 20000000000) spin(100000);
        spin_for(clock, 20000000);
        EQUAL(calls[0], expected);
    }
    EQUAL(stopped(set), 150);

    // The program's own profiling timer is left alone.
    struct itimerval timer;
    CHECK(getitimer(ITIMER_PROF, &timer) == 0 && timer.it_interval.tv_usec == 0);
    stopped(clock);
}

static void ignore(int set, void *address, long long vector, void *context) {
    (void)set, (void)address, (void)vector, (void)context;
}

static volatile int tallied;
static void tally(int set, void *address, long long vector, void *context) {
    ignore(set, address, vector, context), tallied++;
}

// Some periods end in the kernel, which sends no signal for them.
static void a_clock_gives_one_call_for_each_threshold(void) {
    int set = SET(CLOCK);
    OK(PAPI_overflow(set, code_of(CLOCK), 1000000, 0, tally));
    OK(PAPI_start(set));
    while (current(set) < 100000000) touch(100), spin(100000);
    long long due = current(set) / 1000000;
    for (int before = tallied; tallied == before;) spin(1000);
    long long made = tallied;
    CHECK(due <= made && made <= stopped(set) / 1000000);
    tallied = 0;
}

static void a_thread_that_blocks_signals_survives(void) {
    int set = SET(FAULTS);
    sigset_t all, earlier;
    struct rlimit limit;
    sigfillset(&all), getrlimit(RLIMIT_SIGPENDING, &limit);
    OK(PAPI_overflow(set, code_of(FAULTS), 10, 0, tally));
    CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){20, limit.rlim_max}) == 0);
    settle();
    OK(PAPI_start(set));
    sigprocmask(SIG_BLOCK, &all, &earlier), touch(1000), sigprocmask(SIG_SETMASK, &earlier, NULL);
    EQUAL(stopped(set), 1000);
    CHECK(tallied <= 20 && setrlimit(RLIMIT_SIGPENDING, &limit) == 0);
}

// The child's copy of the descriptor keeps the counter alive while the next program runs.
static void no_signal_reaches_the_next_program(char *program) {
    int set = SET(FAULTS), ends[2];
    OK(PAPI_overflow(set, code_of(FAULTS), 10, 0, ignore));
    OK(PAPI_start(set));
    CHECK(pipe(ends) == 0);
    if (fork() == 0) close(ends[1]), _exit(read(ends[0], ends, 1));
    execl(program, program, "next", NULL);
    CHECK(!"exec works");
}

int main(int count, char **arguments) {
    if (count > 1) return touch(1000), 0;
    start_library();
    by_the_kernel();
    by_the_timer();
    a_clock_gives_one_call_for_each_threshold();
    a_thread_that_blocks_signals_survives();
    no_signal_reaches_the_next_program(arguments[0]);
}
