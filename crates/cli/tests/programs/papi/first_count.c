// The smallest use of the library: one software event with a known count.
#include "check.h"
#include <papi.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 100 };

static long long faults_for(int set, int pages) {
    long size = sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, PAGES * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise((void *)memory, PAGES * size, MADV_NOHUGEPAGE);
    long long faults;
    EQUAL(PAPI_start(set), PAPI_OK);
    for (int page = 0; page < pages; page++)
        memory[page * size] = 1;
    EQUAL(PAPI_stop(set, &faults), PAPI_OK);
    return faults;
}

int main(void) {
    int set = PAPI_NULL;
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_create_eventset(&set), PAPI_OK);
    EQUAL(PAPI_add_named_event(set, "perf::PAGE-FAULTS"), PAPI_OK);
    // The first round also faults in the code.
    faults_for(set, 1);
    EQUAL(faults_for(set, PAGES), PAGES);
    return 0;
}
