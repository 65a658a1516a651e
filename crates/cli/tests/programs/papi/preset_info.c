// Presets have short descriptions, categories and notes, and can be enumerated by category.
#include "check.h"
#include <papi.h>
#include <string.h>

static PAPI_event_info_t info;

static int count(int filter, unsigned bit) {
    int code = PAPI_L1_DCM, found = 0;
    while (PAPI_enum_event(&code, filter) == PAPI_OK) {
        EQUAL(PAPI_get_event_info(code, &info), PAPI_OK);
        CHECK(info.event_type & bit);
        found++;
    }
    return found;
}

int main(void) {
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(count(PAPI_PRESET_ENUM_TLB, PAPI_PRESET_BIT_TLB), 4);
    EQUAL(count(PAPI_PRESET_ENUM_BR, PAPI_PRESET_BIT_BR), 9);
    EQUAL(count(PAPI_PRESET_ENUM_MSC, PAPI_PRESET_BIT_MSC), 6);
    // Without the two of PAPI 7.3.
    EQUAL(count(PAPI_PRESET_ENUM_FP, PAPI_PRESET_BIT_FP), 14);

    EQUAL(PAPI_get_event_info(PAPI_L2_ICM, &info), PAPI_OK);
    EQUAL(info.event_type, PAPI_PRESET_BIT_INS | PAPI_PRESET_BIT_CACH | PAPI_PRESET_BIT_L2);
    EQUAL(strcmp(info.short_descr, "L2 code misses"), 0);

    EQUAL(PAPI_get_event_info(PAPI_TOT_INS, &info), PAPI_OK);
    if (PAPI_query_event(PAPI_TOT_INS) == PAPI_OK) {
        EQUAL(strcmp(info.derived, "NOT_DERIVED"), 0);
    } else {
        EQUAL(info.count, 0);
        EQUAL(strncmp(info.note, "Unavailable: ", 13), 0);
    }

    PAPI_shutdown();
    const int release_7_3 = PAPI_VERSION_NUMBER(7, 3, 0, 0);
    EQUAL(PAPI_library_init(release_7_3), release_7_3);
    int code;
    EQUAL(PAPI_event_name_to_code("PAPI_VEC_HP", &code), PAPI_OK);
    EQUAL((unsigned)code, 0x8000006d);
}
