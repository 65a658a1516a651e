// Start, read, accumulate, reset, write and stop, with and without multiplexing.
#include "sets.h"

static void cycle(int multiplex) {
    int set = SET(FAULTS, CLOCK, MINOR_FAULTS);
    if (multiplex) OK(PAPI_set_multiplex(set));
    long long values[3] = {9, 9, 9}, before, after;
    settle();
    OK(PAPI_read(set, values));
    EQUAL(values[0] + values[1] + values[2], 0);

    touch(5);
    OK(PAPI_start(set));
    touch(100);
    OK(PAPI_read_ts(set, values, &before));
    CHECK(values[0] == 100 && values[1] > 0 && values[2] == 100);
    touch(10);
    OK(PAPI_accum(set, values));
    EQUAL(values[2], 210);
    touch(20);
    OK(PAPI_read_ts(set, values, &after));
    EQUAL(values[0], 20);
    CHECK(after > before);
    OK(PAPI_reset(set));
    touch(3);
    EQUAL(stopped(set), 3);

    touch(50);
    EQUAL(current(set), 3);
    EQUAL(PAPI_add_event(set, PAPI_TLB_SD), PAPI_ENOEVNT);
    EQUAL(current(set), 3);
    OK(PAPI_write(set, (long long[]){41, 42, 43}));
    EQUAL(current(set), 41);
    OK(PAPI_start(set));
    EQUAL(stopped(set), 0);

    OK(PAPI_remove_named_event(set, CLOCK));
    settle();
    OK(PAPI_start(set));
    touch(7);
    OK(PAPI_stop(set, values));
    CHECK(values[0] == 7 && values[1] == 7);
    discard(set);
}

static void ignore(int set, void *address, long long vector, void *context) {}

static void a_stopped_set_keeps_its_values_through_changes(void) {
    int set = SET(CLOCK, FAULTS);
    long long values[2];
    OK(PAPI_overflow(set, code_of(FAULTS), 1000, 0, ignore));
    OK(PAPI_write(set, (long long[]){41, 42}));
    OK(PAPI_overflow(set, code_of(FAULTS), 0, 0, ignore));
    EQUAL(current(set), 41);
    OK(PAPI_remove_named_event(set, CLOCK));
    OK(PAPI_add_named_event(set, MINOR_FAULTS));
    OK(PAPI_read(set, values));
    CHECK(values[0] == 42 && values[1] == 0);
    discard(set);
}

static void several_sets_at_once(void) {
    int outer = SET(FAULTS), inner = SET(FAULTS);
    settle();
    OK(PAPI_start(outer));
    touch(10);
    OK(PAPI_start(inner));
    touch(5);
    EQUAL(stopped(inner), 5);
    touch(1);
    EQUAL(stopped(outer), 16);
}

static void context_switches_in_the_default_domain(void) {
    int set = SET("perf::CONTEXT-SWITCHES");
    OK(PAPI_start(set));
    for (int nap = 0; nap < 20; nap++) usleep(1000);
    CHECK(stopped(set) >= 20);
}

// The kernel takes the faults when it fills fresh pages.
static void domains(void) {
    if (!(PAPI_get_component_info(0)->available_domains & PAPI_DOM_KERNEL)) {
        EQUAL(PAPI_set_domain(PAPI_DOM_KERNEL), PAPI_ENOSUPP);
        OK(PAPI_set_domain(PAPI_DOM_ALL));
        EQUAL(PAPI_get_opt(PAPI_DEFDOM, NULL), PAPI_DOM_USER);
        return;
    }
    int user = SET(FAULTS), kernel = SET(FAULTS), ends[2];
    PAPI_option_t option = {.domain = {.eventset = kernel, .domain = PAPI_DOM_KERNEL}};
    OK(PAPI_set_opt(PAPI_DOMAIN, &option));
    OK(PAPI_set_domain(PAPI_DOM_ALL));
    int both = SET(FAULTS);
    char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    CHECK(pipe(ends) == 0 && write(ends[1], "xx", 2) == 2 && read(ends[0], page, 1) == 1);
    settle();
    madvise(page, 1, MADV_DONTNEED);
    CHECK(PAPI_start(user) == PAPI_OK && PAPI_start(kernel) == PAPI_OK && PAPI_start(both) == PAPI_OK);
    touch(30);
    CHECK(read(ends[0], page, 1) == 1);
    EQUAL(stopped(user), 30);
    EQUAL(stopped(kernel), 1);
    EQUAL(stopped(both), 31);
}

int main(void) {
    start_library();
    cycle(0);
    OK(PAPI_multiplex_init());
    cycle(1);
    a_stopped_set_keeps_its_values_through_changes();
    several_sets_at_once();
    context_switches_in_the_default_domain();
    domains();
}
