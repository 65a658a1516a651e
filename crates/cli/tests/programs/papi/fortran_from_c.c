// What no Fortran compiler here would do: upper-case names, null pointers and bad lengths.
#include "check.h"
#include <papi.h>
#include <string.h>

void PAPIF_LIBRARY_INIT(int *check);
void PAPIF_NUM_HWCTRS(int *count);
void PAPIF_num_hwctrs(int *count);
void PAPIF_START(int *set, int *check);
void PAPIF_QUERY_NAMED_EVENT(const char *name, int *check, size_t length);
void PAPIF_EVENT_CODE_TO_NAME(int *code, char *name, int *check, int length);

int main(void) {
    int check = PAPI_VER_CURRENT, code = PAPI_TOT_INS;
    PAPIF_LIBRARY_INIT(NULL);
    EQUAL(PAPI_is_initialized(), PAPI_NOT_INITED);
    PAPIF_LIBRARY_INIT(&check);
    EQUAL(check, PAPI_VER_CURRENT);
    PAPIF_NUM_HWCTRS(&check);
    EQUAL(check, PAPI_num_hwctrs());
    check = 0;
    PAPIF_num_hwctrs(&check);
    EQUAL(check, PAPI_num_hwctrs());
    PAPIF_START(NULL, &check);
    EQUAL(check, PAPI_EINVAL);

    static char name[5000];
    memset(name, ' ', sizeof name);
    memcpy(name, "task-clock", 10);
    PAPIF_QUERY_NAMED_EVENT(name, &check, sizeof name);
    EQUAL(check, PAPI_OK);
    name[sizeof name - 1] = 'x';
    PAPIF_QUERY_NAMED_EVENT(name, &check, sizeof name);
    EQUAL(check, PAPI_EINVAL);
    PAPIF_QUERY_NAMED_EVENT(name, &check, 10);
    EQUAL(check, PAPI_OK);
    PAPIF_QUERY_NAMED_EVENT(name, &check, -1);
    EQUAL(check, PAPI_EINVAL);
    PAPIF_QUERY_NAMED_EVENT(NULL, &check, 10);
    EQUAL(check, PAPI_EINVAL);

    memset(name, 'x', 20);
    PAPIF_EVENT_CODE_TO_NAME(&code, NULL, &check, 14);
    PAPIF_EVENT_CODE_TO_NAME(&code, name, &check, 14);
    EQUAL(memcmp(name, "PAPI_TOT_INS  x", 15), 0);
    return 0;
}
