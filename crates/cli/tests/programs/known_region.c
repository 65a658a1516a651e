// For aarch64. A region and a caliper each hold a loop of 20,000 instructions, five times.
__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *),
    papiex_start(int, const char *), papiex_stop(int);

static inline void loop(void) {
    __asm__ volatile("mov x9, #10000\n 1: subs x9, x9, #1\n b.ne 1b" : : : "x9", "cc");
}

int main(void) {
    for (int i = 0; i < 5; i++) {
        nonius_region_begin("loop"), loop(), nonius_region_end("loop");
        papiex_start(1, "caliper"), loop(), papiex_stop(1);
    }
    return 0;
}
