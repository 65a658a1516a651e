// papi_cost EVENT EVENT: prints the nanoseconds of each call on whichever PAPI library is loaded.
#include "../../tests/programs/common.h"

#include <papi.h>

static int set = PAPI_NULL;
static long long values[2];

#define PRINT_BEST(name, work)                                      \
    do {                                                            \
        double best = 1e18;                                         \
        for (int batch = 0; batch < 30; batch++) {                  \
            long start = now_ns();                                  \
            for (int call = 0; call < 500; call++) work;            \
            double each = (double)(now_ns() - start) / 500;         \
            if (each < best) best = each;                           \
        }                                                           \
        printf("%s %.1f\n", name, best);                            \
    } while (0)

int main(int count, char **events) {
    MUST(count == 3);
    long start = now_ns();
    MUST(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    long initialised = now_ns();
    MUST(PAPI_create_eventset(&set) == PAPI_OK);
    MUST(PAPI_add_named_event(set, events[1]) == PAPI_OK && PAPI_add_named_event(set, events[2]) == PAPI_OK);
    MUST(PAPI_start(set) == PAPI_OK);
    printf("init %ld\nfirst_start %ld\n", initialised - start, now_ns() - start);

    PRINT_BEST("read", PAPI_read(set, values));
    MUST(PAPI_read(set, values) == PAPI_OK && PAPI_stop(set, values) == PAPI_OK && values[0] > 0);
    PRINT_BEST("start_stop", (PAPI_start(set), PAPI_stop(set, values)));
    MUST(PAPI_start(set) == PAPI_OK && PAPI_stop(set, values) == PAPI_OK);
}
