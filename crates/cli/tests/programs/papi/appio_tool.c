#include "appio_tool.h"
#include "check.h"
#include <papi.h>
#include <string.h>

#define EVENTS 53

static int set = PAPI_NULL;
static char names[EVENTS][PAPI_MAX_STR_LEN];
static long long began_ns;

static void start(void) {
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_create_eventset(&set), PAPI_OK);
    int component = PAPI_get_component_index("appio"), code = PAPI_NATIVE_MASK;
    for (int i = 0; i < EVENTS; i++) {
        EQUAL(PAPI_enum_cmp_event(&code, i ? PAPI_ENUM_EVENTS : PAPI_ENUM_FIRST, component), PAPI_OK);
        EQUAL(PAPI_event_code_to_name(code, names[i]), PAPI_OK);
        EQUAL(PAPI_add_event(set, code), PAPI_OK);
    }
    EQUAL(PAPI_enum_cmp_event(&code, PAPI_ENUM_EVENTS, component), PAPI_ENOEVNT);
    EQUAL(PAPI_start(set), PAPI_OK);
}

static void reset(void) {
    began_ns = PAPI_get_real_nsec();
    EQUAL(PAPI_reset(set), PAPI_OK);
}

static void expect(int line, const char *list) {
    long long values[EVENTS];
    EQUAL(PAPI_read(set, values), PAPI_OK);
    long long passed_us = (PAPI_get_real_nsec() - began_ns) / 1000 + 1;
    int listed = 0, wrong = 0;
    for (const char *at = list; *at; at++) listed += *at == '=';
    for (int i = 0; i < EVENTS; i++) {
        const char *name = names[i] + strlen("appio:::");
        long long least = 0, most = 0;
        for (const char *at = list; (at = strstr(at, name)); at++) {
            const char *rest = at + strlen(name);
            if (at != list && at[-1] != ' ') continue;
            if (sscanf(rest, "=%lld", &least) == 1) most = least, listed--;
            if (sscanf(rest, ">=%lld", &least) == 1) most = passed_us, listed--;
        }
        if (values[i] < least || values[i] > most) {
            fprintf(stderr, "line %d: %s is %lld, not %lld to %lld\n", line, name, values[i], least, most);
            wrong++;
        }
    }
    EQUAL(wrong, 0);
    EQUAL(listed, 0);
}

const struct tool appio_tool = {start, reset, expect};
