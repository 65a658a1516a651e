// Work whose counts are known, and short ways to make sets. Include it first.
#define _GNU_SOURCE
#include <papi.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define OK(call) EQUAL(call, PAPI_OK)
#define FAULTS "perf::PAGE-FAULTS"
#define MINOR_FAULTS "perf::MINOR-FAULTS"
#define CLOCK "perf::TASK-CLOCK"
// Within `slack` above `least`.
#define ABOUT(actual, least, slack)                                            \
    do {                                                                       \
        long long got = (actual), low = (least);                               \
        EQUAL(got >= low && got <= low + (long long)(slack) ? low : got, low); \
    } while (0)

// Each function of known work lies alone in a section, whose bounds the linker gives.
extern char __start_touching[], __stop_touching[], __start_spinning[], __stop_spinning[];

// Takes exactly `pages` page faults.
__attribute__((section("touching"), noinline, noclone, unused)) static void touch(long pages) {
    long size = sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(NULL, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munlock((void *)memory, pages * size);
    madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; page++) memory[page * size] = 1;
    munmap((void *)memory, pages * size);
}

// Runs `instructions` instructions, and a few more.
__attribute__((section("spinning"), noinline, noclone, unused)) static void spin(long instructions) {
    long rounds = instructions / 2;
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
#else
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
#endif
}

// Maps in every page of code and data, and some stack, so that `touch` alone takes faults.
static inline void settle(void) {
    volatile char stack[1 << 16];
    for (size_t at = 0; at < sizeof stack; at += 512) stack[at] = 0;
    char line[512], rights[5];
    FILE *maps = fopen("/proc/self/maps", "r");
    for (unsigned long start, end; fgets(line, sizeof line, maps);) {
        CHECK(sscanf(line, "%lx-%lx %4s", &start, &end, rights) == 3);
        int populate_read = 22, populate_write = 23;
        if (end - start < 1 << 22) madvise((void *)start, end - start, rights[1] == 'w' ? populate_write : populate_read);
    }
    fclose(maps);
    touch(1);
}

static inline void start_library(void) {
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    if (PAPI_query_named_event(FAULTS) != PAPI_OK) SKIP("perf_event_open");
}

static inline void start_library_with_pmu(void) {
    start_library();
    if (PAPI_query_event(PAPI_TOT_INS) != PAPI_OK) SKIP("hardware: a PMU");
}

static inline int code_of(const char *name) {
    int code;
    OK(PAPI_event_name_to_code(name, &code));
    return code;
}

// A set of the processor's component, with no events.
static inline int bound_set(void) {
    int set = PAPI_NULL;
    OK(PAPI_create_eventset(&set));
    OK(PAPI_assign_eventset_component(set, 0));
    return set;
}

#define SET(...) set_of((const char *[]){__VA_ARGS__, NULL})
static inline int set_of(const char **names) {
    int set = bound_set();
    for (; *names; names++) OK(PAPI_add_named_event(set, *names));
    return set;
}

static inline void discard(int set) {
    OK(PAPI_cleanup_eventset(set));
    OK(PAPI_destroy_eventset(&set));
}

static inline int state_of(int set) {
    int state;
    OK(PAPI_state(set, &state));
    return state;
}

static inline long long stopped(int set) {
    long long values[8];
    OK(PAPI_stop(set, values));
    return values[0];
}

static inline long long current(int set) {
    long long values[8];
    OK(PAPI_read(set, values));
    return values[0];
}

static inline void await_success(pid_t child) {
    int status;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, 0);
}
