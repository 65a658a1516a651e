// changing SIZE [NAME]: work that grows with SIZE, beside work that does not. Runs only under the
// probe, whose functions mark its regions. NAME is a further region, and file.
#include "common.h"
#include <time.h>

__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *);

static long cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noinline)) static void grow(long ms) {
    for (long end = cpu_ms() + ms; cpu_ms() < end;) {
        for (volatile int i = 0; i < 100000; i++) {}
    }
}

static void save(const char *name, int calls) {
    int fd = create(name);
    for (int i = 0; i < calls; i++) put(fd, 10);
    close(fd);
}

int main(int argc, char **argv) {
    MUST(argc >= 2);
    int size = atoi(argv[1]);
    nonius_region_begin("constant"), nonius_region_end("constant");
    for (int i = 0; i < size; i++) {
        nonius_region_begin("growing"), grow(10), nonius_region_end("growing");
    }
    save("constant.dat", 3);
    save("growing.dat", 100 * size);
    if (argc > 2) nonius_region_begin(argv[2]), save(argv[2], 1), nonius_region_end(argv[2]);
    return 0;
}
