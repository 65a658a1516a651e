// flags: -lsde
// A program that publishes counters through PAPI's libsde, which looks for hooks in libpapi. It
// must run, though Nonius has no component that shows those counters.
#include "check.h"
#include <papi.h>
#include <sde_lib.h>

int main(void) {
    void *counter;
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    papi_handle_t library = papi_sde_init("solver");
    CHECK(library);
    EQUAL(papi_sde_create_counter(library, "steps", PAPI_SDE_DELTA, &counter), SDE_OK);
    EQUAL(papi_sde_inc_counter(counter, 3), SDE_OK);
    EQUAL(PAPI_query_named_event("sde:::solver::steps"), PAPI_ENOEVNT);
    EQUAL(papi_sde_shutdown(library), SDE_OK);
    return 0;
}
