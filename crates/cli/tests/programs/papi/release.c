// Acts as a program built against the release of PAPI that its argument names, with that release's
// numbers in place of a header. It prints the path of the library that served it.
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <string.h>

int PAPI_library_init(int version);
const char *PAPI_get_component_info(int index);
int PAPI_num_components(void);
int PAPI_num_cmp_hwctrs(int index);
int PAPI_disable_component(int index);
int PAPI_get_event_info(int code, void *info);
int PAPI_enum_event(int *code, int step);
int PAPI_query_event(int code);

enum { FIRST_PRESET = (int)0x80000000, ECMP_DISABLED = -25, EVENT_TYPE = 2212, FILLER = 0x5a };

static const struct release {
    const char *name;
    int version, event_info_size;
    // Offsets in the component's information.
    int disabled, initialized, index, counters, pmu_names;
    int enum_available, bit_l1, presets;
} releases[] = {
    {"5", 0x05070000, 6680, 640, 0, 644, 648, 688, 2, 1024, 108},
    {"6.0", 0x06000000, 6680, 640, 0, 644, 648, 688, 2, 1024, 108},
    {"7.0", 0x07000000, 6680, 1536, 1540, 1544, 1548, 1592, 2, 1024, 108},
    {"7.1", 0x07010000, 6680, 1536, 1540, 1544, 1548, 1592, 2, 1024, 108},
    {"7.2", 0x07020000, 23068, 1536, 2568, 2572, 2576, 2616, 3, 2048, 108},
    {"7.3", 0x07030000, 23068, 1536, 2568, 2572, 2576, 2616, 3, 2048, 110},
};

static int int_at(const char *structure, int offset) { return *(const int *)(structure + offset); }

static void check_components(const struct release *release) {
    for (int index = 0; index < PAPI_num_components(); index++) {
        const char *info = PAPI_get_component_info(index);
        EQUAL(int_at(info, release->index), index);
        EQUAL(int_at(info, release->counters), PAPI_num_cmp_hwctrs(index));
    }
    const char *cpu = PAPI_get_component_info(0);
    EQUAL(int_at(cpu, release->disabled), 0);
    EQUAL(int_at(PAPI_get_component_info(1), release->disabled), ECMP_DISABLED);
    if (release->initialized)
        EQUAL(int_at(cpu, release->initialized), 1);
    EQUAL(strcmp(*(char *const *)(cpu + release->pmu_names), "perf"), 0);
}

static void check_event_info(const struct release *release) {
    static _Alignas(8) char info[30000];
    memset(info, FILLER, sizeof info);
    EQUAL(PAPI_get_event_info(FIRST_PRESET, info), 0);
    EQUAL(strcmp(info + 4, "PAPI_L1_DCM"), 0);
    // It is about caches, which is the bit below, and about the first level.
    EQUAL(int_at(info, EVENT_TYPE), release->bit_l1 | release->bit_l1 >> 1);
    EQUAL(info[release->event_info_size - 1], 0);
    for (size_t offset = release->event_info_size; offset < sizeof info; offset++)
        EQUAL(info[offset], FILLER);
}

static void check_enumeration(const struct release *release) {
    int code = FIRST_PRESET, presets = 1, available = 0;
    for (; PAPI_enum_event(&code, 0) == 0; presets++)
        available += PAPI_query_event(code) == 0;
    EQUAL(presets, release->presets);
    for (code = FIRST_PRESET; PAPI_enum_event(&code, release->enum_available) == 0;)
        available--;
    EQUAL(available, 0);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    const struct release *release = releases;
    while (strcmp(release->name, arguments[1]) != 0)
        CHECK(++release < releases + sizeof releases / sizeof *releases);
    EQUAL(PAPI_disable_component(1), 0);
    EQUAL(PAPI_library_init(release->version), release->version);
    check_components(release);
    check_event_info(release);
    check_enumeration(release);

    Dl_info library;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "PAPI_library_init"), &library));
    puts(library.dli_fname);
    return 0;
}
