// A fork while another thread is in the middle of a call. A child that blocks dies of its alarm.
#include "sets.h"
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/stat.h>

enum { DEADLINE = 30 };
static const char DEFINITION[] = "EVENT,twice,DERIVED_INFIX,N0*2,page-faults\n";

static void in_child(void (*work)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(DEADLINE);
        work();
        _exit(0);
    }
    await_success(child);
}

static void *initialise(void *unused) {
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    return NULL;
}

static void *load(void *unused) {
    OK(PAPI_set_opt(PAPI_USER_EVENTS_FILE, &(PAPI_option_t){.events_file = "events"}));
    return NULL;
}

static void look_up(void) {
    initialise(NULL);
    code_of(FAULTS);
    load(NULL);
}

// The file is a pipe, so its reader waits until the child has ended. The child finds an empty file.
static void fork_while_loading(void *(*reader)(void *)) {
    pthread_t thread;
    unlink("events");
    EQUAL(mkfifo("events", 0600), 0);
    EQUAL(pthread_create(&thread, NULL, reader, NULL), 0);
    int pipe_end = open("events", O_WRONLY);
    EQUAL(unlink("events"), 0);
    EQUAL(close(creat("events", 0600)), 0);
    in_child(look_up);
    EQUAL(write(pipe_end, DEFINITION, strlen(DEFINITION)), strlen(DEFINITION));
    close(pipe_end);
    EQUAL(pthread_join(thread, NULL), 0);
    code_of("twice");
}

static void fork_while_initialising(void) {
    setenv("PAPI_USER_EVENTS_FILE", "events", 1);
    fork_while_loading(initialise);
}

static int set;
static long long *guarded;
static sem_t is_inside, may_leave;

static void wait_inside_the_read(int signal) {
    sem_post(&is_inside);
    sem_wait(&may_leave);
    mprotect(guarded, 1, PROT_READ | PROT_WRITE);
}

static void *read_set(void *unused) {
    OK(PAPI_read(set, guarded));
    return NULL;
}

static void count_and_shut_down(void) {
    OK(PAPI_start(set));
    settle();
    OK(PAPI_reset(set));
    touch(10);
    EQUAL(current(set), 10);
    PAPI_shutdown();
    initialise(NULL);
    EQUAL(bound_set(), set);
}

// The reader stops at the fault that it takes when it stores the value.
static void fork_while_reading(void) {
    pthread_t thread;
    set = SET(FAULTS);
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(sem_init(&is_inside, 0, 0) == 0 && sem_init(&may_leave, 0, 0) == 0);
    signal(SIGSEGV, wait_inside_the_read);
    OK(PAPI_start(set));
    EQUAL(pthread_create(&thread, NULL, read_set, NULL), 0);
    sem_wait(&is_inside);
    signal(SIGSEGV, SIG_DFL);
    in_child(count_and_shut_down);
    sem_post(&may_leave);
    EQUAL(pthread_join(thread, NULL), 0);
    OK(PAPI_stop(set, NULL));
}

int main(void) {
    alarm(3 * DEADLINE);
    in_child(fork_while_initialising);
    start_library();
    fork_while_loading(load);
    fork_while_reading();
}
