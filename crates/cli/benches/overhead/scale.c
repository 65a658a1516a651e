// scale processes N  starts N short processes, one after another
// scale threads N    starts N threads, which each write once and live until all have
// scale files N      creates, writes and removes N files, a thousand to a directory
// scale steady N     for N seconds writes in regions, reopens files and starts a thread a second;
//                    prints its pid first, and its calls last
#include "../../tests/programs/common.h"
#include <pthread.h>
#include <spawn.h>
#include <sys/stat.h>

__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *);

static int null;
static pthread_barrier_t written;

static void processes(long count) {
    for (pid_t child; count--;) {
        MUST(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
        MUST(status_of(child) == 0);
    }
}

static void *write_and_wait(void *unused) {
    put(null, 1);
    pthread_barrier_wait(&written);
    return unused;
}

static void threads(long count) {
    pthread_t *all = calloc(count, sizeof *all);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&written, NULL, count);
    for (long i = 0; i < count; i++) MUST(pthread_create(all + i, &small, write_and_wait, NULL) == 0);
    for (long i = 0; i < count; i++) pthread_join(all[i], NULL);
    free(all);
}

static void write_file(long directory, long number) {
    char path[64];
    snprintf(path, sizeof path, "files-%ld", directory);
    if (number == 0) mkdir(path, 0755);
    snprintf(path, sizeof path, "files-%ld/%ld.dat", directory, number);
    int fd = create(path);
    put(fd, 1);
    MUST(close(fd) == 0 && unlink(path) == 0);
}

static void files(long count) {
    for (long i = 0; i < count; i++) write_file(i / 1000, i % 1000);
}

static void steady(long seconds) {
    long calls = 0, start = now_ns();
    dprintf(1, "%d\n", getpid());
    for (long second = 1; second <= seconds; second++) {
        for (long turn = 0; now_ns() - start < second * 1000000000; turn++, calls += 1004) {
            if (nonius_region_begin) nonius_region_begin("output");
            for (int i = 0; i < 1000; i++) put(null, 1);
            if (nonius_region_end) nonius_region_end("output");
            write_file(0, turn % 100);
        }
        threads(1);
    }
    dprintf(1, "%ld\n", calls);
}

int main(int argc, char **argv) {
    MUST(argc == 3);
    null = open("/dev/null", O_WRONLY);
    (is(argv[1], "processes") ? processes : is(argv[1], "threads") ? threads : is(argv[1], "files") ? files : steady)(atol(argv[2]));
    return 0;
}
