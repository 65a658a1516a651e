// Reads the structures that differ between releases through whichever papi.h it is built with.
#include "check.h"
#include <papi.h>
#include <string.h>

int main(void) {
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_get_opt(PAPI_LIB_VERSION, NULL), PAPI_VER_CURRENT);

    const PAPI_component_info_t *cpu = PAPI_get_component_info(0);
    EQUAL(strcmp(cpu->name, "perf_event"), 0);
    EQUAL(cpu->disabled, 0);
    EQUAL(cpu->initialized, 1);
    EQUAL(PAPI_get_component_info(2)->CmpIdx, 2);
    EQUAL(cpu->num_cntrs, PAPI_num_hwctrs());
    EQUAL(cpu->num_mpx_cntrs, PAPI_get_opt(PAPI_MAX_MPX_CTRS, NULL));
    EQUAL(cpu->default_domain, PAPI_DOM_USER);
    EQUAL(cpu->default_granularity, PAPI_GRN_THR);
    EQUAL(cpu->hardware_intr_sig, SIGRTMIN + 2);
    EQUAL(strcmp(cpu->pmu_names[0], "perf"), 0);
    CHECK(cpu->hardware_intr && cpu->attach && cpu->cpu && cpu->inherit && !cpu->reserved_bits);

    static PAPI_event_info_t info[2];
    info[1].event_code = 77;
    EQUAL(PAPI_get_event_info(PAPI_L2_DCM, info), PAPI_OK);
    EQUAL(info[1].event_code, 77);
    EQUAL((int)info->event_code, PAPI_L2_DCM);
    EQUAL(strcmp(info->symbol, "PAPI_L2_DCM"), 0);
    EQUAL(info->event_type, PAPI_PRESET_BIT_CACH | PAPI_PRESET_BIT_L2);
    EQUAL(info->count == 0, info->note[0] != 0);

    int code = PAPI_L1_DCM;
    EQUAL(PAPI_enum_event(&code, PAPI_PRESET_ENUM_TLB), PAPI_OK);
    EQUAL(code, PAPI_TLB_DM);

    const PAPI_hw_info_t *machine = PAPI_get_hardware_info();
    EQUAL(machine->totalcpus, PAPI_get_opt(PAPI_MAX_CPUS, NULL));
    EQUAL(machine->cpu_max_mhz, PAPI_get_opt(PAPI_CLOCKRATE, NULL));
    CHECK(strstr(PAPI_get_executable_info()->address_info.name, "any_header"));
    return 0;
}
