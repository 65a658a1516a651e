// Hardware counters: exact counts, reads with no system call, conflicts and multiplexing.
#include "sets.h"

#include <linux/seccomp.h>
#include <linux/filter.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LOOP 2000000
// The library's own instructions between two readings, and a real processor's noise.
#define SLACK 2000

static void exact_counts(void) {
    int set = SET("PAPI_TOT_INS", "PAPI_TOT_CYC", FAULTS), plain = SET("PAPI_TOT_INS");
    long long sums[3] = {0};
    settle();
    for (int round = 0; round < 2; round++) {
        OK(PAPI_start(set));
        spin(LOOP);
        OK(PAPI_accum(set, sums));
        spin(3 * LOOP);
        ABOUT(stopped(set), 3 * LOOP, SLACK);
        spin(LOOP);
    }
    ABOUT(sums[0], 2 * LOOP, 2 * SLACK);
    CHECK(sums[1] > LOOP / 8 && sums[2] == 0);

    OK(PAPI_start(plain));
    spin(LOOP), usleep(1000), spin(LOOP);
    ABOUT(current(plain), 2 * LOOP, SLACK);
    pid_t child = fork();
    if (child == 0) _exit(current(plain) != 0);
    await_success(child);
    stopped(plain), discard(plain), discard(set);
}

static void reads_make_no_system_call(void) {
    if (!PAPI_get_component_info(0)->fast_counter_read) return (void)puts("this kernel allows no user-space reads");
    pid_t child = fork();
    if (child != 0) return await_success(child);
    int set = SET("PAPI_TOT_INS", "PAPI_TOT_CYC");
    OK(PAPI_start(set));
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, only_exit}) == 0);
    OK(PAPI_reset(set));
    spin(LOOP);
    long long counted = current(set);
    _exit(counted < LOOP || counted > LOOP + SLACK);
}

// The kernel favours the set that was opened first, so the one that is refused here is the oldest.
static void one_set_too_many(void) {
    int sets[32], running = 0, outcome;
    for (int at = 0; at < 32; at++) sets[at] = SET("PAPI_TOT_INS");
    while ((outcome = PAPI_start(sets[31 - running])) == PAPI_OK) CHECK(++running < 32);
    EQUAL(outcome, PAPI_ECNFLCT);
    int refused = sets[31 - running];
    CHECK(running >= 2 && state_of(refused) == PAPI_STOPPED);
    for (int at = 31; at > 31 - running; at--) {
        OK(PAPI_reset(sets[at]));
        spin(LOOP);
        ABOUT(stopped(sets[at]), LOOP, SLACK);
    }
    OK(PAPI_start(refused));
    spin(LOOP);
    ABOUT(stopped(refused), LOOP, SLACK);
    for (int at = 0; at < 32; at++) discard(sets[at]);
}

// The bits of `config2` only keep these counts of instructions apart.
static int add_instructions(int set, int copy) {
    char name[PAPI_MAX_STR_LEN];
#ifdef __x86_64__
    int config = 0xc0;
#else
    int config = 0x08;
#endif
    snprintf(name, sizeof name, "%s/config=%d,config2=%d/", PAPI_get_component_info(0)->pmu_names[2], config, copy);
    return PAPI_add_named_event(set, name);
}

// A set that has been restarted keeps its counters when it stops, until another needs them.
static void stopped_sets_make_way(void) {
    int sets[2] = {bound_set(), bound_set()};
    for (int at = 0; at < 2; at++)
        for (int added = 0; add_instructions(sets[at], added) == PAPI_OK;) added++;
    for (int round = 0; round < 12; round++) {
        int set = sets[round / 3 % 2];
        long long values[24];
        OK(PAPI_start(set));
        if (round % 3 == 1) EQUAL(PAPI_start(sets[0] + sets[1] - set), PAPI_ECNFLCT);
        OK(PAPI_reset(set));
        spin(LOOP);
        OK(PAPI_stop(set, values));
        spin(LOOP);
        ABOUT(values[0], LOOP, SLACK);
        OK(PAPI_read(set, values));
        ABOUT(values[0], LOOP, SLACK);
    }
    // The second is left as it is, for the multiplexed set to displace.
    discard(sets[0]);
}

static void multiplexing(void) {
    int set = bound_set(), added = 0, outcome;
    while ((outcome = add_instructions(set, added)) == PAPI_OK) CHECK(++added < 24);
    EQUAL(outcome, PAPI_ECNFLCT);
    ABOUT(added, PAPI_num_hwctrs() - 1, 2);
    OK(PAPI_set_multiplex(set));
    for (int events = 2 * added; added < events; added++) OK(add_instructions(set, added));

    long long values[48], earlier[48] = {0};
    OK(PAPI_start(set));
    for (int round = 0; round < 60; round++) {
        // Time in the kernel slows the rate, which makes a count that is scaled whole fall.
        if (round < 40) spin(5 * LOOP);
        else touch(50);
        OK(PAPI_read(set, values));
        for (int at = 0; at < added; at++) CHECK(values[at] >= earlier[at]);
        memcpy(earlier, values, sizeof values);
    }
    OK(PAPI_stop(set, values));
    for (int at = 0; at < added; at++) ABOUT(values[at], 190L * LOOP, 20 * LOOP);
}

int main(void) {
    start_library_with_pmu();
    exact_counts();
    reads_make_no_system_call();
    one_set_too_many();
    stopped_sets_make_way();
    multiplexing();
}
