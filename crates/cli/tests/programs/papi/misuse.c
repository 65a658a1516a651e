// Each wrong call gets its error code.
#include "sets.h"

static void handler(int set, void *address, long long vector, void *context) {
    (void)set, (void)address, (void)vector, (void)context;
}

static long long values[4];
static int number;

static void before_init(void) {
    int set = PAPI_NULL;
    EQUAL(PAPI_is_initialized(), PAPI_NOT_INITED);
    EQUAL(PAPI_create_eventset(&set), PAPI_ENOINIT);
    EQUAL(PAPI_event_name_to_code(FAULTS, &number), PAPI_ENOINIT);
    EQUAL(PAPI_thread_init(pthread_self), PAPI_ENOINIT);
    EQUAL(PAPI_set_domain(PAPI_DOM_USER), PAPI_ENOINIT);
    EQUAL(PAPI_start(0), PAPI_ENOEVST);
    PAPI_shutdown();
}

static void no_such_set(int set) {
    int code = code_of(FAULTS), one = 1;
    int results[] = {
        PAPI_start(set), PAPI_stop(set, values), PAPI_read(set, values), PAPI_reset(set),
        PAPI_read_ts(set, values, values), PAPI_accum(set, values), PAPI_write(set, values),
        PAPI_add_event(set, code), PAPI_add_named_event(set, FAULTS), PAPI_add_events(set, &code, 1),
        PAPI_remove_event(set, code), PAPI_remove_named_event(set, FAULTS),
        PAPI_remove_events(set, &code, 1), PAPI_list_events(set, &number, &one), PAPI_num_events(set),
        PAPI_state(set, &number), PAPI_cleanup_eventset(set), PAPI_destroy_eventset(&set),
        PAPI_assign_eventset_component(set, 0), PAPI_get_eventset_component(set),
        PAPI_set_multiplex(set), PAPI_get_multiplex(set), PAPI_attach(set, getpid()), PAPI_detach(set),
        PAPI_overflow(set, code, 1, 0, handler), PAPI_profil(values, 8, NULL, 2, set, code, 1, 0),
        PAPI_get_overflow_event_index(set, 1, &number, &one),
    };
    for (size_t call = 0; call < sizeof results / sizeof *results; call++)
        EQUAL(results[call] * 100 - (int)call, PAPI_ENOEVST * 100 - (int)call);
}

static void null_pointers(void) {
    int set = SET(FAULTS), code = code_of(FAULTS), one = 1;
    int results[] = {
        PAPI_create_eventset(NULL), PAPI_destroy_eventset(NULL), PAPI_read(set, NULL),
        PAPI_read_ts(set, values, NULL), PAPI_accum(set, NULL), PAPI_write(set, NULL),
        PAPI_add_named_event(set, NULL), PAPI_remove_named_event(set, NULL), PAPI_add_events(set, NULL, 1),
        PAPI_remove_events(set, NULL, 1), PAPI_list_events(set, NULL, &one),
        PAPI_list_events(set, &number, NULL), PAPI_state(set, NULL), PAPI_query_named_event(NULL),
        PAPI_event_name_to_code(NULL, &number), PAPI_event_name_to_code(FAULTS, NULL),
        PAPI_event_code_to_name(code, NULL), PAPI_get_event_info(code, NULL),
        PAPI_enum_event(NULL, PAPI_ENUM_FIRST), PAPI_enum_cmp_event(NULL, PAPI_ENUM_FIRST, 0),
        PAPI_get_component_index(NULL), PAPI_disable_component_by_name(NULL), PAPI_thread_init(NULL),
        PAPI_list_threads(NULL, NULL), PAPI_get_thr_specific(PAPI_USR1_TLS, NULL),
        PAPI_get_thr_specific(PAPI_TLS_ALL_THREADS, NULL), PAPI_set_opt(PAPI_DOMAIN, NULL),
        PAPI_get_opt(PAPI_DOMAIN, NULL), PAPI_get_cmp_opt(PAPI_COMPONENTINFO, NULL, 0),
        PAPI_overflow(set, code, 1, 0, NULL), PAPI_profil(NULL, 8, NULL, 2, set, code, 1, 0),
        PAPI_sprofil(NULL, 1, set, code, 1, 0), PAPI_get_overflow_event_index(set, 1, NULL, &one),
        PAPI_get_overflow_event_index(set, 1, &number, NULL),
    };
    for (size_t call = 0; call < sizeof results / sizeof *results; call++)
        EQUAL(results[call] * 100 - (int)call, PAPI_EINVAL * 100 - (int)call);
    PAPI_perror(NULL);
    discard(set);
}

static void unbound(void) {
    int set = 5;
    EQUAL(PAPI_create_eventset(&set), PAPI_EINVAL);
    set = PAPI_NULL;
    OK(PAPI_create_eventset(&set));
    EQUAL(set, 0);
    EQUAL(PAPI_start(set), PAPI_ENOCMP);
    EQUAL(PAPI_stop(set, values), PAPI_ENOCMP);
    EQUAL(PAPI_read(set, values), PAPI_ENOCMP);
    EQUAL(PAPI_set_multiplex(set), PAPI_ENOCMP);
    EQUAL(PAPI_attach(set, getpid()), PAPI_ENOCMP);
    EQUAL(PAPI_overflow(set, code_of(FAULTS), 1, 0, handler), PAPI_ENOCMP);
    EQUAL(PAPI_assign_eventset_component(set, 99), PAPI_ENOCMP);

    // No processor has this preset, and the failure binds the set all the same.
    EQUAL(PAPI_add_event(set, PAPI_TLB_SD), PAPI_ENOEVNT);
    EQUAL(PAPI_get_eventset_component(set), 0);
    EQUAL(PAPI_assign_eventset_component(set, 0), PAPI_EINVAL);
    EQUAL(PAPI_start(set), PAPI_EINVAL);
    OK(PAPI_cleanup_eventset(set));
    EQUAL(PAPI_get_eventset_component(set), PAPI_ENOCMP);
    OK(PAPI_destroy_eventset(&set));
    EQUAL(set, PAPI_NULL);
}

static void wrong_state(void) {
    int set = SET(FAULTS), faults = code_of(FAULTS), clock = code_of(CLOCK);
    EQUAL(PAPI_stop(set, values), PAPI_ENOTRUN);
    EQUAL(PAPI_destroy_eventset(&set), PAPI_EINVAL);
    EQUAL(PAPI_detach(set), PAPI_EINVAL);
    OK(PAPI_start(set));
    EQUAL(state_of(set), PAPI_RUNNING);
    EQUAL(PAPI_start(set), PAPI_EISRUN);
    EQUAL(PAPI_add_event(set, clock), PAPI_EISRUN);
    EQUAL(PAPI_remove_event(set, faults), PAPI_EISRUN);
    EQUAL(PAPI_cleanup_eventset(set), PAPI_EISRUN);
    EQUAL(PAPI_destroy_eventset(&set), PAPI_EISRUN);
    EQUAL(PAPI_set_multiplex(set), PAPI_EISRUN);
    EQUAL(PAPI_overflow(set, faults, 1, 0, handler), PAPI_EISRUN);
    OK(PAPI_unregister_thread());
    EQUAL(PAPI_write(set, values), PAPI_ENOSUPP);
    OK(PAPI_stop(set, NULL));
    OK(PAPI_set_multiplex(set));
    EQUAL(PAPI_set_multiplex(set), PAPI_EINVAL);
    EQUAL(state_of(set), PAPI_STOPPED | PAPI_MULTIPLEXING);
    discard(set);
}

static void wrong_events(void) {
    int set = SET(FAULTS), three[] = {code_of(CLOCK), code_of(FAULTS), code_of(MINOR_FAULTS)};
    EQUAL(PAPI_add_event(set, 5), PAPI_EINVAL);
    EQUAL(PAPI_add_event(set, PAPI_NATIVE_MASK | 0xffffff), PAPI_ENOEVNT);
    EQUAL(PAPI_add_event(set, PAPI_PRESET_MASK | 127), PAPI_ENOEVNT);
    EQUAL(PAPI_remove_event(set, three[0]), PAPI_EINVAL);
    const char *names[] = {"", "perf::NOPE", "PAPI_NOPE", ":::", "no:::such", "cycles:zz", "\xff\xfe", "cpu/"};
    for (size_t name = 0; name < sizeof names / sizeof *names; name++)
        EQUAL(PAPI_add_named_event(set, names[name]), PAPI_ENOEVNT);

    EQUAL(PAPI_add_events(set, three + 1, 2), PAPI_ECNFLCT);
    EQUAL(PAPI_add_events(set, three, 3), 1);
    int listed[3], count = 3;
    OK(PAPI_list_events(set, listed, &count));
    CHECK(count == 2 && listed[0] == three[1] && listed[1] == three[0]);
    EQUAL(PAPI_remove_events(set, three, 3), 2);
    EQUAL(PAPI_num_events(set), 0);
    discard(set);
}

static int reported;
static int on_error(int code) { return reported = code; }

static void wrong_settings(void) {
    int set = SET(FAULTS);
    PAPI_domain_option_t domain = {.eventset = set, .domain = PAPI_DOM_OTHER};
    EQUAL(PAPI_set_opt(PAPI_DOMAIN, (PAPI_option_t *)&domain), PAPI_EINVAL_DOM);
    domain.domain = 0;
    EQUAL(PAPI_set_opt(PAPI_DOMAIN, (PAPI_option_t *)&domain), PAPI_EINVAL_DOM);
    EQUAL(PAPI_set_domain(0), PAPI_EINVAL);
    EQUAL(PAPI_set_granularity(PAPI_GRN_PROC), PAPI_EINVAL);
    EQUAL(PAPI_set_cmp_domain(PAPI_DOM_USER, -1), PAPI_ENOCMP);
    EQUAL(PAPI_attach(set, 0x7fffffff), PAPI_ESYS);
    EQUAL(state_of(set), PAPI_STOPPED);
    EQUAL(PAPI_disable_component(0), PAPI_ENOINIT);
    EQUAL(PAPI_lock(PAPI_NUM_LOCK), PAPI_EINVAL);
    EQUAL(PAPI_set_thr_specific(PAPI_NUM_TLS, NULL), PAPI_EINVAL);
    EQUAL((int)PAPI_thread_id(), PAPI_EMISC);
    CHECK(PAPI_get_component_info(-1) == NULL && PAPI_strerror(1) == NULL);
    for (int code = 0; code < PAPI_NUM_ERRORS; code++) CHECK(PAPI_strerror(-code) != NULL);

    PAPI_option_t debug = {.debug = {PAPI_VERB_ECONT, on_error}};
    OK(PAPI_set_opt(PAPI_DEBUG, &debug));
    EQUAL(PAPI_stop(set, NULL), PAPI_ENOTRUN);
    EQUAL(reported, PAPI_ENOTRUN);
    OK(PAPI_set_debug(PAPI_QUIET));
    discard(set);
}

static void perror_gives_the_cause(void) {
    char text[512] = "";
    int ends[2], saved = dup(2);
    CHECK(pipe(ends) == 0 && dup2(ends[1], 2) == 2);
    PAPI_query_named_event("task-clok");
    PAPI_perror("query");
    CHECK(dup2(saved, 2) == 2 && read(ends[0], text, sizeof text - 1) > 0);
    CHECK(strncmp(text, "query: ", 7) == 0 && strstr(text, "did you mean task-clock?"));
}

int main(void) {
    before_init();
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT + 1), PAPI_EINVAL);
    start_library();
    unbound();
    no_such_set(0), no_such_set(PAPI_NULL), no_such_set(1 << 30), no_such_set(-(1 << 30));
    null_pointers();
    wrong_state();
    wrong_events();
    wrong_settings();
    perror_gives_the_cause();

    int running = SET(FAULTS);
    OK(PAPI_start(running));
    PAPI_shutdown();
    before_init();
    OK(PAPI_disable_component_by_name("perf_event"));
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    running = PAPI_NULL;
    OK(PAPI_create_eventset(&running));
    EQUAL(PAPI_add_named_event(running, FAULTS), PAPI_ECMP_DISABLED);
    EQUAL(PAPI_get_component_info(0)->disabled, PAPI_ECMP_DISABLED);
}
