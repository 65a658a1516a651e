// The stack can be unwound through the library, as it must be for a panic to become an error code.
#include "check.h"
#include <execinfo.h>
#include <papi.h>

static void *caller_of_main;
static int times_reached;

static int look_at_stack(int code) {
    void *frames[50];
    for (int frame = backtrace(frames, 50) - 1; frame >= 0; frame--)
        times_reached += frames[frame] == caller_of_main;
    return code;
}

int main(void) {
    caller_of_main = __builtin_return_address(0);
    PAPI_option_t option = {.debug = {PAPI_VERB_ECONT, look_at_stack}};
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_set_opt(PAPI_DEBUG, &option), PAPI_OK);
    EQUAL(PAPI_cleanup_eventset(9), PAPI_ENOEVST);
    EQUAL(times_reached, 1);
    return 0;
}
