// With NONIUS_ESTIMATE=1 and no PMU, cycles are estimated and instructions are still refused.
#include "check.h"
#include <papi.h>
#include <string.h>
#include <time.h>

enum { THRESHOLD = 10000000, WANTED = 5, DEADLINE_SECONDS = 30 };
static volatile int calls;
static PAPI_event_info_t info;

static void on_overflow(int set, void *address, long long vector, void *context) { calls++; }

int main(void) {
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_get_event_info(PAPI_TOT_INS, &info), PAPI_OK);
    if (!strstr(info.note, "has no PMU")) SKIP("a machine without a PMU");
    CHECK(strstr(info.note, "never estimated"));
    EQUAL(PAPI_query_event(PAPI_TOT_INS), PAPI_ENOEVNT);

    EQUAL(PAPI_get_event_info(PAPI_TOT_CYC, &info), PAPI_OK);
    if (strstr(info.note, "does not state")) SKIP("hardware that states its frequency");
    CHECK(strstr(info.long_descr, "Estimated") && strstr(info.short_descr, "estimated"));
    CHECK(strstr(info.note, "MHz"));

    int set = PAPI_NULL;
    long long cycles;
    EQUAL(PAPI_create_eventset(&set), PAPI_OK);
    EQUAL(PAPI_add_event(set, PAPI_TOT_CYC), PAPI_OK);
    EQUAL(PAPI_overflow(set, PAPI_TOT_CYC, THRESHOLD, 0, on_overflow), PAPI_OK);
    EQUAL(PAPI_start(set), PAPI_OK);
    for (time_t start = time(NULL); calls < WANTED;) CHECK(time(NULL) - start < DEADLINE_SECONDS);
    EQUAL(PAPI_stop(set, &cycles), PAPI_OK);
    CHECK(cycles > (long long)(calls - 1) * THRESHOLD);
}
