// The machine and the process, against what the C library, the linker and the processor say.
#include "sets.h"

#include <dlfcn.h>
#include <limits.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#define WITHIN(address, map, part) ((char *)(address) >= (char *)(map).part##_start && (char *)(address) < (char *)(map).part##_end)
#define MIB (1 << 20)

static int initialised = 1;
static char zeroed[MIB];

static void hardware(void) {
    const PAPI_hw_info_t *info = PAPI_get_hardware_info();
    PAPI_option_t option;
    OK(PAPI_get_opt(PAPI_HWINFO, &option));
    EQUAL(option.hw_info, info);
    EQUAL(info->totalcpus, sysconf(_SC_NPROCESSORS_ONLN));
    EQUAL(PAPI_get_opt(PAPI_MAX_CPUS, NULL), info->totalcpus);
    CHECK(info->threads * info->cores * info->sockets >= info->totalcpus && info->nnodes >= 1);
    CHECK(info->vendor != PAPI_VENDOR_UNKNOWN && *info->vendor_string && *info->model_string);
    CHECK(info->cpu_min_mhz > 0 && info->cpu_min_mhz <= info->cpu_max_mhz);
#ifdef __x86_64__
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    EQUAL(info->cpuid_family, (a >> 8 & 15) + (a >> 20 & 255));
    EQUAL(info->cpuid_model, (a >> 4 & 15) | (a >> 12 & 0xf0));
    EQUAL(info->cpuid_stepping, a & 15);
    EQUAL(info->virtualized, c >> 31);
    const PAPI_mh_cache_info_t *data = &info->mem_hierarchy.level[0].cache[0];
    EQUAL(PAPI_MH_CACHE_TYPE(data->type), PAPI_MH_TYPE_DATA);
    EQUAL(data->line_size, (b >> 8 & 255) * 8);
    EQUAL(data->size, data->line_size * data->num_lines);
    CHECK(data->size >= 16384 && info->mem_hierarchy.levels >= 2);
#endif
}

static const PAPI_address_map_t *library_with(void *code) {
    const PAPI_shlib_info_t *info = PAPI_get_shared_lib_info();
    for (int index = 0; index < info->count; index++)
        if (WITHIN(code, info->map[index], text)) return &info->map[index];
    return NULL;
}

static void addresses(void) {
    const PAPI_exe_info_t *info = PAPI_get_executable_info();
    char path[PATH_MAX];
    CHECK(strcmp(info->fullname, realpath("/proc/self/exe", path)) == 0);
    CHECK(strcmp(info->address_info.name, "system_info") == 0);
    CHECK(WITHIN(addresses, info->address_info, text) && WITHIN(&initialised, info->address_info, data));
    CHECK(WITHIN(&zeroed[MIB / 2], info->address_info, bss) && !library_with(addresses));

    PAPI_option_t option;
    OK(PAPI_get_opt(PAPI_EXEINFO, &option));
    EQUAL(option.exe_info, info);
    OK(PAPI_get_opt(PAPI_SHLIBINFO, &option));
    EQUAL(option.shlib_info, PAPI_get_shared_lib_info());
    CHECK(strstr(library_with(dlsym(RTLD_DEFAULT, "fclose"))->name, "/libc"));
    int before = option.shlib_info->count;
    void *loaded = dlopen("libm.so.6", RTLD_NOW);
    CHECK(loaded && strstr(library_with(dlsym(loaded, "cos"))->name, "/libm"));
    EQUAL(PAPI_get_shared_lib_info()->count, before + 1);
    EQUAL(option.shlib_info->count, before);
}

static void memory(void) {
    PAPI_dmem_info_t before, after;
    OK(PAPI_get_dmem_info(&before));
    OK(PAPI_get_dmem_info(&before));
    char *block = mmap(NULL, 16 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(block, 1, 8 * MIB);
    OK(PAPI_get_dmem_info(&after));
    EQUAL(after.size - before.size, 16 << 10);
    EQUAL(after.heap - before.heap, 16 << 10);
    EQUAL(after.pagesize, getpagesize());
    // The kernel counts resident pages in batches, and may use huge ones.
    ABOUT(after.resident - before.resident, 6 << 10, 6 << 10);
    CHECK(after.peak >= after.size && after.shared > 0 && after.shared < after.resident);
    CHECK(after.text > 0 && after.library > after.text && after.stack > 0 && after.pte > 0);
}

static void devices(void) {
    const PAPI_hw_info_t *info = PAPI_get_hardware_info();
    void *handle, *cpu;
    int types = 0, devices = 0, number;
    const char *text;
    for (; PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &handle) == PAPI_OK; types++) {
        OK(PAPI_get_dev_type_attr(handle, PAPI_DEV_TYPE_ATTR__INT_PAPI_ID, &number));
        EQUAL(number, types);
        OK(PAPI_get_dev_type_attr(handle, PAPI_DEV_TYPE_ATTR__INT_COUNT, &number));
        devices += number;
    }
    CHECK(types == 3 && devices == 1);
    OK(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__CPU, &cpu));
    EQUAL(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__CPU, &handle), PAPI_EINVAL);
    OK(PAPI_get_dev_type_attr(cpu, PAPI_DEV_TYPE_ATTR__CHAR_NAME, &text));
    CHECK(strcmp(text, info->vendor_string) == 0);
    OK(PAPI_get_dev_attr(cpu, 0, PAPI_DEV_ATTR__CPU_CHAR_NAME, &text));
    CHECK(strcmp(text, info->model_string) == 0);
    int pairs[][2] = {
        {PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_SIZE, info->mem_hierarchy.level[0].cache[0].size},
        {PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_LINE_COUNT, info->mem_hierarchy.level[1].cache[0].num_lines},
        {PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_ASSOC, info->mem_hierarchy.level[2].cache[0].associativity},
        {PAPI_DEV_ATTR__CPU_UINT_SOCKET_COUNT, info->sockets},
        {PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT, info->totalcpus},
        {PAPI_DEV_ATTR__CPU_UINT_STEPPING, info->cpuid_stepping},
    };
    for (size_t index = 0; index < sizeof pairs / sizeof *pairs; index++) {
        OK(PAPI_get_dev_attr(cpu, 0, pairs[index][0], &number));
        EQUAL(number, pairs[index][1]);
    }
    int threads = 0;
    for (int node = 0; node < info->nnodes; node++, threads += number)
        OK(PAPI_get_dev_attr(cpu, node, PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA, &number));
    EQUAL(threads, info->totalcpus);

    EQUAL(PAPI_get_dev_attr(cpu, -1, PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE, &number), PAPI_EINVAL);
    EQUAL(PAPI_get_dev_attr(cpu, 0, PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE, &number), PAPI_ENOSUPP);
    EQUAL(PAPI_get_dev_attr(cpu, 0, PAPI_DEV_ATTR__CPU_CHAR_NAME, NULL), PAPI_EINVAL);
    EQUAL(PAPI_get_dev_attr(NULL, 0, PAPI_DEV_ATTR__CPU_CHAR_NAME, &text), PAPI_EINVAL);
    EQUAL(PAPI_get_dev_type_attr(&number, PAPI_DEV_TYPE_ATTR__INT_COUNT, &number), PAPI_EINVAL);
    EQUAL(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, NULL), PAPI_EINVAL);
}

int main(void) {
    CHECK(!PAPI_get_hardware_info() && !PAPI_get_executable_info() && !PAPI_get_shared_lib_info());
    EQUAL(PAPI_get_opt(PAPI_CLOCKRATE, NULL), PAPI_ENOINIT);
    EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    EQUAL(PAPI_get_dmem_info(NULL), PAPI_EINVAL);
    EQUAL(PAPI_get_opt(PAPI_HWINFO, NULL), PAPI_EINVAL);
    hardware(), addresses(), memory(), devices();
    return 0;
}
