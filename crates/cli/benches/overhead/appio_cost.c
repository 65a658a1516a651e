// Prints what the PAPI library adds to a call, in nanoseconds: before any appio set exists, after
// one has run, and while one runs. Then what two reads of the timestamp counter take.
#include "../../tests/programs/common.h"
#include <papi.h>

// The C library's own second names, which it has in its static form too.
ssize_t __write(int, const void *, size_t);
size_t _IO_fwrite(const void *, size_t, size_t, FILE *);

static int null;
static FILE *stream;
// Copies, which no later change to the loader's bindings can reach.
static __typeof__(write) *volatile writes[2];
static __typeof__(fwrite) *volatile fwrites[2];

static void plain(int side) { writes[side](null, block, 1); }
static void buffered(int side) { fwrites[side](block, 1, 1, stream); }

static void timestamps(int side) {
    for (int i = 0; i < 2 * side; i++) {
#ifdef __x86_64__
        __builtin_ia32_rdtsc();
#else
        __asm__ volatile("mrs x0, cntvct_el0" : : : "x0");
#endif
    }
}

// The best batch of each side, taken in turn.
static void compare(const char *name, const char *state, void (*call)(int)) {
    long best[2] = {1L << 60, 1L << 60};
    for (int batch = 0; batch < 1000; batch++) {
        long start = now_ns();
        for (int i = 0; i < 200; i++) call(batch % 2);
        long passed = now_ns() - start;
        if (passed < best[batch % 2]) best[batch % 2] = passed;
    }
    printf("%s%s %.2f\n", name, state, (best[1] - best[0]) / 200.0);
}

static void compare_calls(const char *state) {
    compare("write", state, plain);
    compare("fwrite", state, buffered);
}

static void compare_running(const char *event, const char *state) {
    int set = PAPI_NULL;
    MUST(PAPI_create_eventset(&set) == PAPI_OK && PAPI_add_named_event(set, event) == PAPI_OK);
    MUST(PAPI_start(set) == PAPI_OK);
    compare("write", state, plain);
    MUST(PAPI_stop(set, NULL) == PAPI_OK);
}

int main(void) {
    null = open("/dev/null", O_WRONLY), stream = fdopen(null, "w");
    writes[0] = __write, writes[1] = write, fwrites[0] = _IO_fwrite, fwrites[1] = fwrite;
    MUST(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    compare_calls("_before");
    compare_running("appio:::WRITE_BYTES", "_counted");
    compare_running("appio:::WRITE_USEC", "_timed");
    compare_running("appio:::WRITE_WOULD_BLOCK", "_polled");
    compare_calls("_after");
    compare("timestamps", "", timestamps);
    return 0;
}
