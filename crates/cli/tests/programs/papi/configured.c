// Configured counters through nonius.h. The first argument names the scene.
#include "watched.h"
#include <nonius.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

static long long values[8];

static long long first_of(const nonius_list *list) {
    CHECK(nonius_counters_read(list, values, NULL, 8) > 0);
    return values[0];
}

static void *start_only(void *unused) {
    nonius_counters_start(NULL);
    return unused;
}

static void in_thread(void *(*work)(void *), void *argument) {
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, work, argument), 0);
    EQUAL(pthread_join(thread, NULL), 0);
}

// Prints what the configured list counts of 10, 20 and 30 stores.
static void show(const char *registered) {
    nonius_register_events(registered);
    in_thread(start_only, NULL);
    double coverage[8];
    int count = nonius_counters_start(NULL);
    if (count < 0) {
        printf("error: %s\n", nonius_last_error());
        return;
    }
    for (int word = 0; word < 3; word++) store(word, 10 * (word + 1));
    EQUAL(nonius_counters_read(NULL, values, coverage, 8), count);
    for (int i = 0; i < count; i++) {
        printf("%s=%lld ", nonius_counters_name(NULL, i), values[i]);
        CHECK(coverage[i] == 1);
    }
    CHECK(!nonius_counters_name(NULL, count) && !nonius_counters_name(NULL, -1));
    for (int i = 0; nonius_counters_missing(NULL, i); i++) printf("no %s ", nonius_counters_missing(NULL, i));
}

static int produced;

static const char *produce(void *context) {
    produced++;
    return context;
}

static void *count_own(void *list) {
    EQUAL(first_of(list), 0);
    store(2, 4);
    EQUAL(first_of(list), 4);
    return NULL;
}

static void read_at_exit(void) { printf("%lld at exit", first_of(NULL)); }

static void life(void) {
    // An empty list is asked again.
    EQUAL(nonius_counters_read(NULL, NULL, NULL, 0), 0);
    nonius_register_events(WORD_0);
    nonius_list *fixed = nonius_list_fixed(WORD_1), *own = nonius_list_from(produce, WORD_2);
    int before = descriptors();
    CHECK(first_of(NULL) == 0 && first_of(fixed) == 0 && first_of(own) == 0);
    store(0, 1), store(1, 2), store(2, 3);
    EQUAL(nonius_counters_start(fixed), 1);
    CHECK(first_of(NULL) == 1 && first_of(fixed) == 2 && first_of(own) == 3);
    EQUAL(nonius_counters_read(fixed, values, NULL, 0), -1);
    CHECK(strstr(nonius_last_error(), "has 1 events"));

    int running = descriptors();
    in_thread(count_own, own);
    EQUAL(descriptors(), running);
    EQUAL(first_of(own), 3);
    EQUAL(produced, 2);

    int status;
    if (fork() == 0) _exit(count_own(own) != NULL);
    CHECK(wait(&status) > 0 && status == 0);
    EQUAL(first_of(own), 3);

    nonius_counters_finish(own);
    nonius_counters_finish(own);
    count_own(own);
    CHECK(first_of(NULL) == 1 && first_of(fixed) == 2);
    nonius_list_free(own);
    nonius_list_free(fixed);
    nonius_counters_finish(NULL);
    EQUAL(descriptors(), before);

    nonius_counters_start(NULL);
    atexit(read_at_exit);
    store(0, 6);
}

static void attach(const char *variable) {
    int go[2], status;
    char text[16];
    EQUAL(pipe(go), 0);
    int child = fork();
    if (child == 0) {
        close(go[1]);
        if (read(go[0], text, 1) == 1) store(0, 17);
        _exit(0);
    }
    sprintf(text, "%d", child);
    setenv(variable, text, 1);
    EQUAL(first_of(NULL), 0);
    store(0, 5);
    EQUAL(write(go[1], "", 1), 1);
    CHECK(wait(&status) > 0 && status == 0);
    printf("%lld", first_of(NULL));
}

static volatile int papi_overflows;

static void on_papi_overflow(int set, void *address, long long vector, void *context) { papi_overflows++; }

// The two libraries take the overflow signal from each other.
static void beside_papi(void) {
    int set = PAPI_NULL, code;
    EQUAL(nonius_counters_start(NULL), 1);
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_event_name_to_code(WORD_1, &code), PAPI_OK);
    EQUAL(PAPI_create_eventset(&set), PAPI_OK);
    EQUAL(PAPI_add_event(set, code), PAPI_OK);
    EQUAL(PAPI_overflow(set, code, 5, 0, on_papi_overflow), PAPI_OK);
    EQUAL(PAPI_start(set), PAPI_OK);
    nonius_counters_finish(NULL);
    EQUAL(nonius_counters_start(NULL), 1);
    store(0, 10), store(1, 20);
    raise(SIGRTMIN + 2);
    printf("%lld %d", first_of(NULL), papi_overflows);
}

int main(int count, char **words) {
    need_breakpoints();
    if (!strcmp(words[1], "show")) show(count > 2 ? words[2] : NULL);
    if (!strcmp(words[1], "life")) life();
    if (!strcmp(words[1], "attach")) attach(words[2]);
    if (!strcmp(words[1], "beside_papi")) beside_papi();
}
