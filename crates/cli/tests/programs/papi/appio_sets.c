// appio events in sets: names, reset, accum, overflow, threads, forks, signals and cancellation.
// flags: -fexceptions
#define _GNU_SOURCE
#include "check.h"
#include <fcntl.h>
#include <papi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int null;
static char data[4096];
static long long values[4];

static void put(size_t size) { EQUAL(write(null, data, size), size); }

static int set_of(const char *const *names) {
    int set = PAPI_NULL;
    EQUAL(PAPI_create_eventset(&set), PAPI_OK);
    for (; *names; names++) EQUAL(PAPI_add_named_event(set, *names), PAPI_OK);
    return set;
}
#define SET(...) set_of((const char *const[]){__VA_ARGS__, NULL})

#define HOLDS(call, ...)                                                                         \
    do {                                                                                         \
        const long long wanted[] = {__VA_ARGS__};                                                \
        EQUAL(call, PAPI_OK);                                                                    \
        for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) EQUAL(values[i], wanted[i]); \
    } while (0)

static int component_of(const char *name) {
    int code;
    EQUAL(PAPI_event_name_to_code(name, &code), PAPI_OK);
    return PAPI_get_event_component(code);
}

static void names(void) {
    int appio = PAPI_get_component_index("appio"), code;
    EQUAL(component_of("READ_BYTES"), appio);
    EQUAL(component_of("appio:::read_bytes"), appio);
    EQUAL(component_of("read_bytes"), PAPI_get_component_index("io"));
    EQUAL(PAPI_event_name_to_code("appio:::READ_BYTES:u", &code), PAPI_ENOEVNT);
    EQUAL(PAPI_get_component_info(appio)->num_native_events, 53);
    EQUAL(PAPI_get_component_info(appio)->disabled, PAPI_OK);

    int set = SET("SEEK_ABS_BLOCK_SIZE", "appio:::SEEK_ABS_STRIDE_SIZE");
    EQUAL(PAPI_attach(set, getppid()), PAPI_EINVAL);
    EQUAL(PAPI_start(set), PAPI_OK);
    lseek(null, -9, SEEK_CUR);
    HOLDS(PAPI_stop(set, values), 9, 9);
}

static void resets_and_sums(void) {
    int set = SET("WRITE_BYTES", "WRITE_BLOCK_SIZE"), inner = SET("WRITE_BYTES", "WRITE_BLOCK_SIZE");
    put(1);
    EQUAL(PAPI_start(set), PAPI_OK);
    put(10);
    EQUAL(PAPI_start(inner), PAPI_OK);
    put(30);
    HOLDS(PAPI_stop(inner, values), 30, 30);
    HOLDS(PAPI_read(set, values), 40, 20);
    EQUAL(PAPI_reset(set), PAPI_OK);
    HOLDS(PAPI_read(set, values), 0, 0);
    for (int round = 1; round <= 3; round++) {
        put(7);
        HOLDS(PAPI_accum(set, values), 7 * round);
    }
    put(2);
    HOLDS(PAPI_stop(set, values), 2, 2);
    put(100);
    HOLDS(PAPI_read(set, values), 2, 2);

    // What fwrite counted in one run is not counted again when the next one flushes it.
    FILE *stream = fopen("/dev/null", "w");
    EQUAL(PAPI_start(set), PAPI_OK);
    fwrite(data, 1, 50, stream);
    HOLDS(PAPI_stop(set, values), 50);
    EQUAL(PAPI_start(set), PAPI_OK);
    fflush(stream);
    fwrite(data, 1, 60, stream);
    HOLDS(PAPI_stop(set, values), 60);
    fflush(stream);
    EQUAL(PAPI_start(set), PAPI_OK);
    fprintf(stream, "%20d", 1), fclose(stream);
    HOLDS(PAPI_stop(set, values), 20);

    // What is read between two runs counts in neither.
    set = SET("READ_BYTES"), stream = fopen("/dev/zero", "r");
    for (int run = 0; run < 3; run++) {
        EQUAL(PAPI_start(set), PAPI_OK);
        EQUAL(fread(data, 1, 10, stream), 10);
        HOLDS(PAPI_stop(set, values), 10);
        EQUAL(fread(data, 1, 100, stream), 100);
    }
}

static void own_io(void) {
    int set = SET("READ_CALLS:process", "WRITE_CALLS", "OPEN_CALLS");
    EQUAL(PAPI_start(set), PAPI_OK);
    int others = SET("io:::rchar", "lo:rx:bytes");
    PAPI_dmem_info_t memory;
    CHECK(PAPI_get_hardware_info() && PAPI_get_executable_info() && PAPI_get_dmem_info(&memory) == PAPI_OK);
    CHECK(PAPI_start(others) == PAPI_OK && PAPI_stop(others, values) == PAPI_OK);
    PAPI_perror("a line of the library's own");
    HOLDS(PAPI_stop(set, values), 0, 0, 0);
}

static volatile int overflows;
static void on_overflow(int set, void *address, long long vector, void *context) { overflows += vector == 1; }

static void overflow(void) {
    int set = SET("WRITE_BYTES"), code;
    EQUAL(PAPI_event_name_to_code("WRITE_BYTES", &code), PAPI_OK);
    EQUAL(PAPI_overflow(set, code, 1000, 0, on_overflow), PAPI_OK);
    EQUAL(PAPI_start(set), PAPI_OK);
    for (int round = 0; round < 3; round++) {
        put(999);
        for (long long end = PAPI_get_virt_usec() + 30000; PAPI_get_virt_usec() < end;) {}
        EQUAL(overflows, round);
        put(1);
        while (overflows == round) {}
    }
    HOLDS(PAPI_stop(set, values), 3000);
    EQUAL(overflows, 3);
}

static FILE *shared_stream;

static void *work(void *counts_itself) {
    int set = counts_itself ? SET("WRITE_BYTES") : PAPI_NULL;
    if (counts_itself) EQUAL(PAPI_start(set), PAPI_OK);
    char own[3];
    for (int i = 0; i < 1000; i++) EQUAL((put(2), fread(own, 1, 3, shared_stream)), 3);
    CHECK(open("/dev/null", O_RDONLY) >= 0);
    return (void *)(long)set;
}

static void threads(void) {
    int set = SET("WRITE_BYTES", "WRITE_BYTES:process", "OPEN_FDS:process", "READ_BYTES:process");
    int whole = SET("WRITE_CALLS");
    PAPI_option_t option = {.granularity = {.eventset = whole, .granularity = PAPI_GRN_PROC}};
    EQUAL(PAPI_set_opt(PAPI_GRANUL, &option), PAPI_OK);
    EQUAL(PAPI_add_named_event(whole, "io:::wchar"), PAPI_ECNFLCT);
    shared_stream = fopen("/dev/zero", "r");
    CHECK(PAPI_start(set) == PAPI_OK && PAPI_start(whole) == PAPI_OK);
    pthread_t workers[8];
    for (long i = 0; i < 8; i++) EQUAL(pthread_create(&workers[i], NULL, work, (void *)(i % 2)), 0);
    for (int i = 0; i < 8; i++) {
        void *ended;
        EQUAL(pthread_join(workers[i], &ended), 0);
        if (i % 2) HOLDS(PAPI_stop((long)ended, values), 2000);
    }
    put(5);
    HOLDS(PAPI_stop(set, values), 5, 16005, 8, 24000);
    HOLDS(PAPI_stop(whole, values), 8001);
}

static void forks(void) {
    int set = SET("WRITE_BYTES", "WRITE_BYTES:process", "OPEN_FDS"), status;
    EQUAL(PAPI_start(set), PAPI_OK);
    put(11), open("/dev/null", O_RDONLY);
    pid_t child = fork();
    if (child == 0) {
        put(100);
        EQUAL(PAPI_start(set), PAPI_OK);
        put(3), open("/dev/null", O_RDONLY), open("/dev/null", O_RDONLY);
        HOLDS(PAPI_stop(set, values), 3, 3, 2);
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    HOLDS(PAPI_stop(set, values), 11, 11, 1);
}

static volatile int alarms;
static void on_alarm(int signal) { put(1000), alarms++; }

static void signals(void) {
    int set = SET("WRITE_CALLS", "WRITE_BYTES");
    long calls = 0;
    signal(SIGALRM, on_alarm);
    EQUAL(PAPI_start(set), PAPI_OK);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; alarms < 200; calls++) put(1);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    HOLDS(PAPI_stop(set, values), calls + alarms, calls + 1000L * alarms);
}

static int ends[2], cleanups;
static void clean_up(void *unused) { cleanups++; }

static void *block(void *way) {
    FILE *stream = fdopen(dup(ends[0]), "r");
    char byte;
    pthread_cleanup_push(clean_up, NULL);
    if (way == (void *)0) CHECK(read(ends[0], &byte, 1) < 0);
    if (way == (void *)1) CHECK(readv(ends[0], &(struct iovec){&byte, 1}, 1) < 0);
    if (way == (void *)2) CHECK(fread(&byte, 1, 1, stream) == 0);
    if (way == (void *)3) CHECK(getc(stream) == EOF);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel_readers(void) {
    cleanups = 0;
    for (long way = 0; way < 4; way++) {
        pthread_t thread;
        void *result;
        EQUAL(pthread_create(&thread, NULL, block, (void *)way), 0);
        usleep(2000);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
    EQUAL(cleanups, 4);
}

int main(void) {
    alarm(60);
    CHECK((null = open("/dev/null", O_WRONLY)) >= 0 && pipe(ends) == 0);
    cancel_readers();
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_thread_init(pthread_self), PAPI_OK);
    own_io(), names(), resets_and_sums(), overflow(), threads(), forks();
    cancel_readers();
    int set = SET("READ_USEC:process", "READ_CALLS:process");
    EQUAL(PAPI_start(set), PAPI_OK);
    cancel_readers();
    HOLDS(PAPI_stop(set, values), 0, 0);
    signals();
    return 0;
}
