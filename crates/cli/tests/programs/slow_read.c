// Reads a pipe to which a child writes 50 ms after it sees this process asleep. Prints the
// nanoseconds that the child waited, then those that the read took as seen from outside it.
#include "common.h"

static int is_asleep(pid_t pid) {
    char path[32], text[64] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY);
    MUST(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strstr(text, ") S ") != NULL;
}

int main(void) {
    int ends[2];
    long waited;
    MUST(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        while (!is_asleep(getppid())) usleep(1000);
        long start = now_ns();
        usleep(50000);
        waited = now_ns() - start;
        _exit(write(ends[1], &waited, sizeof waited) != sizeof waited);
    }
    long start = now_ns();
    MUST(read(ends[0], &waited, sizeof waited) == sizeof waited);
    printf("%ld %ld\n", waited, now_ns() - start);
    return status_of(child);
}
