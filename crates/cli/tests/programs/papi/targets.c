// Whom a set counts: other threads and processes, children, a CPU, and nobody else after a fork.
#include "sets.h"

#include <sched.h>
#include <semaphore.h>

// Starting a thread or process takes some faults of its own.
#define START_UP 300

static sem_t go, done;
static pid_t worker_id;

static void *work_when_told(void *unused) {
    worker_id = gettid();
    for (long pages = 1; pages <= 60; pages += 59) {
        sem_wait(&go), touch(pages), sem_post(&done);
    }
    sem_wait(&go);
    return unused;
}

static void attach_to_a_thread(void) {
    pthread_t worker;
    sem_init(&go, 0, 1), sem_init(&done, 0, 0);
    pthread_create(&worker, NULL, work_when_told, NULL);
    sem_wait(&done);
    int set = SET(FAULTS);
    OK(PAPI_attach(set, worker_id));
    EQUAL(PAPI_attach(set, worker_id), PAPI_EINVAL);
    EQUAL(state_of(set), PAPI_STOPPED | PAPI_ATTACHED);
    PAPI_option_t option = {.attach.eventset = set};
    CHECK(PAPI_get_opt(PAPI_ATTACH, &option) == 1 && option.attach.tid == (unsigned long)worker_id);
    settle();
    OK(PAPI_start(set));
    touch(7), sem_post(&go), sem_wait(&done);
    EQUAL(stopped(set), 60);
    sem_post(&go), pthread_join(worker, NULL);

    OK(PAPI_detach(set));
    settle();
    OK(PAPI_start(set));
    touch(7);
    EQUAL(stopped(set), 7);
}

static void *count_own_work(void *set) {
    for (long pages = 1; pages <= 40; pages += 39) {
        OK(PAPI_start(*(int *)set));
        touch(pages);
        long long counted = stopped(*(int *)set);
        if (pages > 1) EQUAL(counted, pages);
    }
    return NULL;
}

// The second thread is likely to get the first one's pthread_t.
static void a_set_counts_the_thread_that_starts_it(void) {
    int set = SET(FAULTS);
    for (int round = 0; round < 2; round++) {
        pthread_t worker;
        pthread_create(&worker, NULL, count_own_work, &set);
        pthread_join(worker, NULL);
    }
}

static void inherit(void) {
    int with = bound_set(), without = SET(FAULTS);
    PAPI_option_t option = {.inherit = {with, PAPI_INHERIT_ALL}};
    OK(PAPI_set_opt(PAPI_INHERIT, &option));
    OK(PAPI_add_named_event(with, FAULTS));
    OK(PAPI_add_named_event(with, CLOCK));
    CHECK(PAPI_start(with) == PAPI_OK && PAPI_start(without) == PAPI_OK);
    pid_t child = fork();
    if (child == 0) touch(5000), _exit(0);
    await_success(child);
    ABOUT(stopped(without), 0, START_UP);
    ABOUT(stopped(with), 5000, START_UP);
}

static void a_child_has_stopped_copies(void) {
    int set = SET(FAULTS);
    OK(PAPI_start(set));
    pid_t child = fork();
    if (child == 0) {
        EQUAL(state_of(set), PAPI_STOPPED);
        EQUAL(current(set), 0);
        EQUAL(PAPI_stop(set, NULL), PAPI_ENOTRUN);
        count_own_work(&set);
        touch(5000);
        PAPI_shutdown();
        start_library();
        set = SET(FAULTS);
        count_own_work(&set);
        exit(0);
    }
    await_success(child);
    settle();
    long long before = current(set);
    ABOUT(before, 0, 2000);
    touch(25);
    EQUAL(stopped(set), before + 25);
}

static void one_cpu(void) {
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    CHECK(sched_setaffinity(0, sizeof here, &here) == 0);
    int attached = SET("perf::CPU-CLOCK"), wide = SET("perf::CPU-CLOCK"), own = SET("perf::CPU-CLOCK");
    PAPI_option_t cpu = {.cpu = {attached, sched_getcpu()}};
    PAPI_option_t granularity = {.granularity = {.eventset = wide, .granularity = PAPI_GRN_SYS}};
    int outcome = PAPI_set_opt(PAPI_CPU_ATTACH, &cpu);
    EQUAL(PAPI_set_opt(PAPI_GRANUL, &granularity), outcome);
    if (outcome == PAPI_EPERM && geteuid() != 0) return;
    OK(outcome);
    EQUAL(state_of(attached), PAPI_STOPPED | PAPI_CPU_ATTACHED);
    CHECK(PAPI_start(attached) == PAPI_OK && PAPI_start(wide) == PAPI_OK && PAPI_start(own) == PAPI_OK);
    usleep(50000);
    long long asleep = stopped(own);
    CHECK(stopped(attached) >= asleep + 45000000 && stopped(wide) >= asleep + 45000000);
    cpu.cpu.cpu_num = 1 << 20;
    EQUAL(PAPI_set_opt(PAPI_CPU_ATTACH, &cpu), PAPI_ESYS);
}

int main(void) {
    start_library();
    attach_to_a_thread();
    a_set_counts_the_thread_that_starts_it();
    inherit();
    a_child_has_stopped_copies();
    one_cpu();
}
