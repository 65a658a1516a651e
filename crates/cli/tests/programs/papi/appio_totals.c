// Runs the steps of appio_events.c in one thread, unchecked, and prints its id and each event.
#define main steps
#include "appio_events.c"
#undef main

#include <papi.h>
#include <sys/syscall.h>

static void nothing(void) {}
static void no_check(int line, const char *list) {}
const struct tool appio_tool = {nothing, nothing, no_check};

static void *run_steps(void *alarm) {
    pthread_sigmask(SIG_UNBLOCK, alarm, NULL);
    steps(0, NULL);
    return (void *)syscall(SYS_gettid);
}

int main(int argc, char **argv) {
    int set = PAPI_NULL;
    char name[PAPI_MAX_STR_LEN];
    long long values[argc];
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_create_eventset(&set), PAPI_OK);
    for (int i = 1; i < argc; i++) {
        snprintf(name, sizeof name, "%s:process", argv[i]);
        EQUAL(PAPI_add_named_event(set, name), PAPI_OK);
    }
    sigset_t alarm;
    pthread_t thread;
    void *tid;
    sigemptyset(&alarm), sigaddset(&alarm, SIGALRM), pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    EQUAL(PAPI_start(set), PAPI_OK);
    CHECK(pthread_create(&thread, NULL, run_steps, &alarm) == 0 && pthread_join(thread, &tid) == 0);
    EQUAL(PAPI_stop(set, values), PAPI_OK);
    printf("%ld\n", (long)tid);
    for (int i = 1; i < argc; i++) printf("%lld\n", values[i - 1]);
    return 0;
}
