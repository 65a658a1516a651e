// The rate calls and those of PAPI 5, with presets redefined as breakpoints.
#include "watched.h"

static float real, cpu, rate;
static long long count, cycles, reference, values[2];

#define IPC() PAPI_ipc(&real, &cpu, &count, &rate)
#define EPC(event) PAPI_epc(event, &real, &cpu, &reference, &cycles, &count, &rate)
#define FLOPS_RATE(event) PAPI_flops_rate(event, &real, &cpu, &count, &rate)
#define FLIPS_RATE(event) PAPI_flips_rate(event, &real, &cpu, &count, &rate)
#define FLOPS() PAPI_flops(&real, &cpu, &count, &rate)
#define FLIPS() PAPI_flips(&real, &cpu, &count, &rate)
#define STARTS(call)                                              \
    do {                                                          \
        real = cpu = rate = count = 1;                            \
        OK(call);                                                 \
        CHECK(real == 0 && cpu == 0 && rate == 0 && count == 0);  \
    } while (0)
#define GIVES(call, expected) do { OK(call); EQUAL(count, expected); } while (0)

static void null_pointers(void) {
    EQUAL(PAPI_ipc(NULL, &cpu, &count, &rate), PAPI_EINVAL);
    EQUAL(PAPI_flops(&real, NULL, &count, &rate), PAPI_EINVAL);
    EQUAL(PAPI_flips(&real, &cpu, NULL, &rate), PAPI_EINVAL);
    EQUAL(PAPI_flops_rate(PAPI_FP_OPS, &real, &cpu, &count, NULL), PAPI_EINVAL);
    EQUAL(PAPI_epc(0, &real, &cpu, NULL, &cycles, &count, &rate), PAPI_EINVAL);
    EQUAL(PAPI_start_counters(NULL, 1), PAPI_EINVAL);
    EQUAL(PAPI_rate_stop(), PAPI_ENOEVNT);
    EQUAL(PAPI_is_initialized(), PAPI_NOT_INITED);
}

static void *own_rate(void *unused) {
    STARTS(IPC());
    store(0, 77);
    GIVES(IPC(), 77);
    return unused;
}

static void rates(void) {
    STARTS(IPC());
    EQUAL(PAPI_is_initialized(), PAPI_LOW_LEVEL_INITED | PAPI_THREAD_LEVEL_INITED);
    EQUAL(PAPI_thread_id(), gettid());
    store(0, 300), store(1, 200), usleep(20000);
    GIVES(IPC(), 300);
    CHECK(rate == 1.5f && real >= 0.02f && cpu > 0 && cpu < real);
    pthread_t thread;
    pthread_create(&thread, NULL, own_rate, NULL), pthread_join(thread, NULL);
    pid_t child = fork();
    if (child == 0) _exit(own_rate(NULL) != NULL);
    await_success(child);
    store(0, 10), store(1, 40);
    GIVES(IPC(), 10);
    CHECK(rate == 0.25f);

    // Another rate takes over, but one that cannot start leaves it running.
    STARTS(EPC(0));
    EQUAL(FLOPS_RATE(PAPI_TOT_INS), PAPI_ENOEVNT);
    EQUAL(FLIPS_RATE(PAPI_FP_OPS), PAPI_ENOEVNT);
    store(0, 6), store(1, 3), store(2, 4);
    GIVES(EPC(0), 6);
    CHECK(cycles == 3 && reference == 4 && rate == 2);
    STARTS(EPC(PAPI_TOT_CYC));
    store(1, 8);
    GIVES(EPC(PAPI_TOT_CYC), 8);
    STARTS(FLIPS_RATE(PAPI_FP_INS));
    store(1, 9);
    GIVES(FLIPS_RATE(PAPI_FP_INS), 9);
    STARTS(FLOPS_RATE(PAPI_FP_OPS));
    store(2, 1000);
    GIVES(FLOPS_RATE(PAPI_FP_OPS), 1000);
    ABOUT(rate * cpu * 1e6 + 0.5, 1000, 0);
    OK(PAPI_rate_stop());
    EQUAL(PAPI_rate_stop(), PAPI_ENOEVNT);
}

static void rates_and_regions(void) {
    STARTS(IPC());
    OK(PAPI_hl_region_begin("a"));
    EQUAL(PAPI_rate_stop(), PAPI_ENOEVNT);
    STARTS(IPC());
    OK(PAPI_hl_region_end("a"));
    STARTS(EPC(0));
    EQUAL(PAPI_hl_stop(), PAPI_ENOEVNT);
    PAPI_shutdown();
    EQUAL(PAPI_rate_stop(), PAPI_ENOEVNT);
}

static void papi_5(void) {
    int events[] = {PAPI_TOT_INS, PAPI_TOT_CYC};
    CHECK(PAPI_num_counters() >= 2);
    EQUAL(PAPI_is_initialized(), PAPI_HIGH_LEVEL_INITED);
    EQUAL(PAPI_stop_counters(values, 2), PAPI_ENOTRUN);
    EQUAL(PAPI_read_counters(values, 2), PAPI_EINVAL);
    EQUAL(PAPI_start_counters(events, 0), PAPI_EINVAL);
    OK(PAPI_start_counters(events, 2));
    EQUAL(PAPI_start_counters(events, 2), PAPI_EISRUN);
    EQUAL(FLOPS(), PAPI_EINVAL);
    EQUAL(IPC(), PAPI_EINVAL);
    EQUAL(PAPI_read_counters(NULL, 2), PAPI_EINVAL);
    EQUAL(PAPI_accum_counters(values, 1), PAPI_EINVAL);
    EQUAL(PAPI_stop_counters(values, -1), PAPI_EINVAL);
    values[0] = 99, store(0, 1), store(1, 2);
    OK(PAPI_read_counters(values, 2));
    CHECK(values[0] == 1 && values[1] == 2);
    store(0, 10), store(1, 20);
    OK(PAPI_accum_counters(values, 2));
    CHECK(values[0] == 11 && values[1] == 22);
    store(0, 100);
    OK(PAPI_stop_counters(values, 2));
    CHECK(values[0] == 100 && values[1] == 0);

    // Its rates give totals.
    STARTS(FLOPS());
    store(2, 5);
    GIVES(FLOPS(), 5);
    store(2, 6);
    GIVES(FLOPS(), 11);
    EQUAL(FLIPS(), PAPI_EINVAL);
    EQUAL(PAPI_read_counters(values, 2), PAPI_EINVAL);
    OK(PAPI_stop_counters(NULL, 0));
    STARTS(FLIPS());
    store(1, 4);
    GIVES(FLIPS(), 4);
    PAPI_shutdown();
    EQUAL(PAPI_library_init(0x05070000), 0x05070000);
    STARTS(IPC());
    store(0, 2), store(1, 1);
    GIVES(IPC(), 2);
    store(0, 3), store(1, 1);
    GIVES(IPC(), 5);
    CHECK(rate == 3);
}

int main(void) {
    FILE *file = fopen("presets.csv", "w");
    fputs("CPU,perf\n"
          "PRESET,PAPI_TOT_INS,NOT_DERIVED," WORD_0 "\nPRESET,PAPI_TOT_CYC,NOT_DERIVED," WORD_1 "\n"
          "PRESET,PAPI_REF_CYC,NOT_DERIVED," WORD_2 "\nPRESET,PAPI_FP_INS,NOT_DERIVED," WORD_1 "\n"
          "PRESET,PAPI_FP_OPS,NOT_DERIVED," WORD_2 "\n", file);
    fclose(file);
    setenv("PAPI_CSV_EVENT_FILE", "presets.csv", 1);
    setenv("PAPI_EVENTS", FAULTS, 1);
    need_breakpoints();
    null_pointers(), rates(), rates_and_regions(), papi_5();
    return 0;
}
