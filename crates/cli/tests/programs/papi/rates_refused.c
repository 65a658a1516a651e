// With no PMU, each rate call fails and says why.
#include "sets.h"

#define REFUSED(call) do { EQUAL(call, PAPI_ENOEVNT); PAPI_perror(NULL); } while (0)

int main(void) {
    float real, cpu, rate;
    long long count;
    REFUSED(PAPI_ipc(&real, &cpu, &count, &rate));
    REFUSED(PAPI_epc(0, &real, &cpu, &count, &count, &count, &rate));
    REFUSED(PAPI_flips_rate(PAPI_FP_INS, &real, &cpu, &count, &rate));
    REFUSED(PAPI_flops_rate(PAPI_DP_OPS, &real, &cpu, &count, &rate));
    REFUSED(PAPI_flips(&real, &cpu, &count, &rate));
    REFUSED(PAPI_flops(&real, &cpu, &count, &rate));
    REFUSED(PAPI_start_counters((int[]){PAPI_TOT_CYC}, 1));
    EQUAL(PAPI_stop_counters(NULL, 0), PAPI_ENOTRUN);
    return 0;
}
