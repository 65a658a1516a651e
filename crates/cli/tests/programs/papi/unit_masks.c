// With libpfm told to assume Skylake, an event's unit masks are enumerated and described.
#include "check.h"
#include <papi.h>
#include <string.h>

static PAPI_event_info_t info;

int main(void) {
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    int code, same, masks = 0;
    if (PAPI_event_name_to_code("LONGEST_LAT_CACHE", &code) != PAPI_OK) {
        PAPI_perror("LONGEST_LAT_CACHE");
        return 1;
    }
    EQUAL(PAPI_get_event_info(code, &info), PAPI_OK);
    CHECK(info.long_descr[0]);
    const char *names[] = {"skl::LONGEST_LAT_CACHE:MISS", "skl::LONGEST_LAT_CACHE:REFERENCE"};
    while (PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS) == PAPI_OK) {
        CHECK(masks < 2);
        EQUAL(PAPI_get_event_info(code, &info), PAPI_OK);
        EQUAL(strcmp(info.symbol, names[masks++]), 0);
        CHECK(strstr(info.long_descr, ", masks:"));
        EQUAL(PAPI_event_name_to_code(info.symbol, &same), PAPI_OK);
        EQUAL(same, code);
    }
    EQUAL(masks, 2);
    EQUAL(PAPI_event_name_to_code("perf::TASK-CLOCK", &code), PAPI_OK);
    EQUAL(PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS), PAPI_ENOEVNT);
}
