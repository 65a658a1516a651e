// scribbled ENDING: fills the shared memory with records, prints the id of its first segment, waits
// for the file `go`, and ends with 3: by a `raw` system call, by `_exit`, or after more `work`.
#include "common.h"
#include <pthread.h>

__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *);

static int sink;

static void *work(void *count) {
    for (long i = 0; i < (long)count; i++) {
        if (nonius_region_begin) nonius_region_begin(i % 2 ? "odd" : "even");
        put(sink, 1 + i % 5);
        if (i < 20) append_payload(10);
        if (nonius_region_end) nonius_region_end(i % 2 ? "odd" : "even");
    }
    return NULL;
}

static long first_segment(void) {
    char line[512];
    unsigned long start, end, id;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "SYSV") && sscanf(line, "%lx-%lx %*s %*s %*s %lu", &start, &end, &id) == 3 && end - start == 1 << 20)
            return id;
    return -1;
}

int main(int argc, char **argv) {
    pthread_t thread;
    sink = create("/dev/null");
    MUST(pthread_create(&thread, NULL, work, (void *)500) == 0 && pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    if (child == 0) execlp("cp", "cp", "payload.dat", "copy.dat", NULL);
    MUST(status_of(child) == 0);
    work((void *)500);
    dprintf(1, "%ld\n", first_segment());
    while (syscall(SYS_faccessat, AT_FDCWD, "go", F_OK) != 0) usleep(2000);
    if (is(argv[1], "work")) work((void *)20000);
    if (is(argv[1], "raw")) syscall(SYS_exit_group, 3);
    _exit(3);
}
