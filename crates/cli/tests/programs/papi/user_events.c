// Events from PAPI_USER_EVENTS_FILE, which defines `twice` and `less`, and from a second file.
#include "check.h"
#include <papi.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGES = 100, PAGE = 1 << 16 };
static PAPI_event_info_t info;

static int load(char *path) {
    PAPI_option_t option = {.events_file = path};
    return PAPI_set_opt(PAPI_USER_EVENTS_FILE, &option);
}

static void expect(int code, const char *name, const char *derived, int operands) {
    EQUAL(PAPI_get_event_info(code, &info), PAPI_OK);
    EQUAL(strcmp(info.symbol, name), 0);
    EQUAL(strcmp(info.derived, derived), 0);
    EQUAL(info.count, operands);
}

int main(void) {
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    if (PAPI_query_named_event("page-faults") != PAPI_OK) SKIP("software events");
    int code = PAPI_UE_MASK;
    EQUAL(PAPI_enum_event(&code, PAPI_ENUM_FIRST), PAPI_OK);
    EQUAL((unsigned)code, 0xC0000000);
    expect(code, "twice", "DERIVED_POSTFIX", 1);
    EQUAL(strcmp(info.postfix, "N0|2|*|"), 0);
    EQUAL(strcmp(info.long_descr, "Long, long"), 0);
    EQUAL(strcmp(info.short_descr, "Short"), 0);
    EQUAL(strcmp(info.note, "Mind"), 0);
    EQUAL(PAPI_enum_event(&code, PAPI_ENUM_EVENTS), PAPI_OK);
    EQUAL(PAPI_enum_event(&code, PAPI_ENUM_EVENTS), PAPI_ENOEVNT);
    EQUAL(PAPI_query_named_event("broken"), PAPI_ENOEVNT);

    // The preset has been looked up before the file redefines it.
    EQUAL(PAPI_query_event(PAPI_CA_SNP), PAPI_ENOEVNT);
    FILE *file = fopen("second.csv", "w");
    fputs("EVENT,sum,DERIVED_ADD,minor-faults,major-faults\n"
          "PRESET,PAPI_CA_SNP,NOT_DERIVED,page-faults\nnonsense\n", file);
    fclose(file);
    EQUAL(load("second.csv"), PAPI_OK);
    EQUAL(load("missing.csv"), PAPI_EINVAL);
    EQUAL(load(NULL), PAPI_EINVAL);
    EQUAL(PAPI_enum_event(&code, PAPI_ENUM_EVENTS), PAPI_OK);
    EQUAL((unsigned)code, 0xC0000002);
    expect(code, "sum", "DERIVED_ADD", 2);
    EQUAL(PAPI_query_event(code + 1), PAPI_ENOEVNT);

    int set = PAPI_NULL;
    long long values[3];
    EQUAL(PAPI_create_eventset(&set), PAPI_OK);
    EQUAL(PAPI_add_event(set, PAPI_CA_SNP), PAPI_OK);
    EQUAL(PAPI_add_named_event(set, "twice"), PAPI_OK);
    EQUAL(PAPI_add_named_event(set, "LESS"), PAPI_OK);
    EQUAL(PAPI_start(set), PAPI_OK);
    for (int page = 0; page < PAGES; page++)
        *(volatile char *)mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) = 1;
    EQUAL(PAPI_stop(set, values), PAPI_OK);
    CHECK(values[0] >= PAGES);
    EQUAL(values[1], 2 * values[0]);
    EQUAL(values[2], -values[0]);
}
