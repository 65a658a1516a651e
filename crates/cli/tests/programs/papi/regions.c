// Marks regions in the way that its argument names. The test reads the output.
#include "watched.h"

#include <semaphore.h>

#define BEGIN(name) OK(PAPI_hl_region_begin(name))
#define END(name) OK(PAPI_hl_region_end(name))

static sem_t has_stored;

static void region(const char *name, int stores) {
    BEGIN(name);
    store(0, stores);
    END(name);
}

static void nested(void) {
    BEGIN("outer");
    EQUAL(PAPI_is_initialized(), getenv("PAPI_HL_THREAD_MULTIPLE") ? 1 : 5);
    store(0, 1), store(1, 100);
    region("inner", 20);
    BEGIN("inner");
    store(0, 300);
    OK(PAPI_hl_read("inner"));
    store(0, 4000), store(1, 5);
    OK(PAPI_hl_read("inner"));
    store(0, 7);
    END("inner");
    END("outer");
    region("\"\\\n\xff", 2);
    // The output goes where the first region began.
    CHECK(chdir("/") == 0);
    puts("the program's own line");
}

static void misuse(void) {
    EQUAL(PAPI_hl_region_begin(NULL), PAPI_EINVAL);
    EQUAL(PAPI_hl_read(NULL), PAPI_EINVAL);
    EQUAL(PAPI_hl_region_end(NULL), PAPI_EINVAL);
    EQUAL(PAPI_hl_region_end("a"), PAPI_EMISC);
    EQUAL(PAPI_hl_read("a"), PAPI_EMISC);
    EQUAL(PAPI_hl_stop(), PAPI_ENOEVNT);
    EQUAL(PAPI_is_initialized(), PAPI_NOT_INITED);
    BEGIN("a"); store(0, 1);
    BEGIN("crossing"); store(0, 10);
    EQUAL(PAPI_hl_region_end("other"), PAPI_EINVAL);
    END("a"); store(0, 100);
    END("crossing");
    OK(PAPI_hl_stop());
    EQUAL(PAPI_hl_stop(), PAPI_ENOEVNT);
    BEGIN("shut down"); store(0, 3);
    PAPI_shutdown();
    EQUAL(PAPI_is_initialized(), PAPI_NOT_INITED);
    store(0, 1000);
    BEGIN("left open"); store(0, 5);
}

static void *work(void *stores) {
    region("work", (long)stores);
    return NULL;
}

static void *leave_open(void *stays) {
    BEGIN(stays ? "still running" : "abandoned");
    store(0, 9);
    if (stays) sem_post(&has_stored), pause();
    return NULL;
}

static void end_main(void) {
    store(0, 2);
    if (PAPI_hl_region_end("main") != PAPI_OK) _exit(1);
}

static void threads(void) {
    pthread_t thread[8];
    atexit(end_main);
    BEGIN("main");
    int before = descriptors();
    for (long n = 0; n < 8; n++) pthread_create(&thread[n], NULL, work, (void *)(100 + n));
    for (long n = 0; n < 8; n++) pthread_join(thread[n], NULL);
    pthread_create(thread, NULL, leave_open, NULL), pthread_join(thread[0], NULL);
    EQUAL(descriptors(), before);
    sem_init(&has_stored, 0, 0);
    pthread_create(thread, NULL, leave_open, &has_stored), sem_wait(&has_stored);
}

static void forks(void) {
    BEGIN("parent");
    store(0, 1);
    pid_t child = fork();
    if (child == 0) {
        EQUAL(PAPI_hl_region_end("parent"), PAPI_EMISC);
        region("child", 20);
        exit(0);
    }
    await_success(child);
    if ((child = fork()) == 0) exit(0);
    await_success(child);
    END("parent");
}

int main(int count, char **words) {
    CHECK(count > 1);
    if (strcmp(words[1], "one") == 0) {
        // With a third word, it waits for that file first.
        while (count > 3 && access(words[3], F_OK) != 0) puts("waiting"), fflush(stdout), usleep(1000);
        region(words[2], 0);
        return 0;
    }
    need_breakpoints();
    if (strcmp(words[1], "nested") == 0) nested();
    if (strcmp(words[1], "misuse") == 0) misuse();
    if (strcmp(words[1], "threads") == 0) threads();
    if (strcmp(words[1], "forks") == 0) forks();
    return 0;
}
