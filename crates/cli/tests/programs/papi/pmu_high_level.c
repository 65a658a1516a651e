// Regions, rates and PAPI 5's counters on hardware counters.
#include "sets.h"

#include <limits.h>

#define LOOP 4000000
// The library's own instructions between two readings, and a real processor's noise.
#define SLACK 4000

static void regions(void) {
    char directory[] = "/tmp/regions-XXXXXX", path[PATH_MAX], line[256];
    CHECK(mkdtemp(directory));
    pid_t child = fork();
    if (child == 0) {
        setenv("PAPI_OUTPUT_DIRECTORY", directory, 1), setenv("PMI_RANK", "0", 1);
        setenv("PAPI_EVENTS", "PAPI_TOT_INS,PAPI_TOT_CYC", 1);
        for (int round = 1; round <= 3; round++) {
            OK(PAPI_hl_region_begin("loop"));
            spin(round * LOOP);
            OK(PAPI_hl_region_end("loop"));
        }
        exit(0);
    }
    await_success(child);
    snprintf(path, sizeof path, "%s/papi_hl_output/rank_000000.json", directory);
    FILE *file = fopen(path, "r");
    CHECK(file);
    int round = 0;
    for (long long count; fgets(line, sizeof line, file);)
        if (sscanf(line, " \"PAPI_TOT_INS\":\"%lld", &count) == 1) {
            ABOUT(count, ++round * LOOP, SLACK);
            printf("a region adds %lld instructions\n", count - round * LOOP);
        }
    EQUAL(round, 3);
    snprintf(path, sizeof path, "rm -r %s", directory);
    EQUAL(system(path), 0);
}

int main(void) {
    float real, cpu, rate;
    long long count, cycles, reference, values[2];
    start_library_with_pmu();
    regions();

    OK(PAPI_ipc(&real, &cpu, &count, &rate));
    spin(LOOP);
    OK(PAPI_ipc(&real, &cpu, &count, &rate));
    ABOUT(count, LOOP, SLACK);
    CHECK(rate > 0 && rate < 16);
    OK(PAPI_epc(0, &real, &cpu, &reference, &cycles, &count, &rate));
    spin(2 * LOOP);
    OK(PAPI_epc(0, &real, &cpu, &reference, &cycles, &count, &rate));
    ABOUT(count, 2 * LOOP, SLACK);
    CHECK(rate == (float)((double)count / cycles));
    OK(PAPI_rate_stop());

    OK(PAPI_start_counters((int[]){PAPI_TOT_INS, PAPI_TOT_CYC}, 2));
    spin(LOOP);
    OK(PAPI_read_counters(values, 2));
    ABOUT(values[0], LOOP, SLACK);
    spin(3 * LOOP);
    OK(PAPI_stop_counters(values, 2));
    ABOUT(values[0], 3 * LOOP, SLACK);
    return 0;
}
