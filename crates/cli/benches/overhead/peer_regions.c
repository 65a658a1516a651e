// Preloaded, this leads the workload's regions to another tool's. With no choice it is empty.
#if defined CALIPER
void cali_begin_region(const char *), cali_end_region(const char *);
void nonius_region_begin(const char *name) { cali_begin_region(name); }
void nonius_region_end(const char *name) { cali_end_region(name); }
#elif defined PAPI
int PAPI_hl_region_begin(const char *), PAPI_hl_region_end(const char *);
void nonius_region_begin(const char *name) { if (PAPI_hl_region_begin(name)) __builtin_trap(); }
void nonius_region_end(const char *name) { if (PAPI_hl_region_end(name)) __builtin_trap(); }
#endif
