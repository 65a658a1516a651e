// Hazard: while pclose waits to flush, the shell of another thread's popen must not inherit its
// pipe, or the first shell would see no end of its input until the second had gone.
#include "../common.h"
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

static void *finish(void *stream) {
    MUST(pclose(stream) == 0);
    return NULL;
}

int main(void) {
    static char buffer[1 << 18];
    MUST(mkfifo("go", 0600) == 0);
    FILE *first = popen("read line <go; cat >/dev/null", "w");
    MUST(first && setvbuf(first, buffer, _IOFBF, sizeof buffer) == 0);
    int fd = fileno(first), queued = 0;
    MUST(fcntl(fd, F_SETPIPE_SZ, 4096) > 0);
    for (int left = 1 << 17; left > 0; left--) fputc('x', first);
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, finish, first) == 0);
    while (queued == 0) MUST(usleep(1000) == 0 && ioctl(fd, FIONREAD, &queued) == 0);

    char command[80];
    snprintf(command, sizeof command, "echo >go; test ! -e /proc/self/fd/%d", fd);
    FILE *second = popen(command, "r");
    printf("the second shell was free of the pipe: %d\n", second && pclose(second) == 0);
    MUST(pthread_join(thread, NULL) == 0 && unlink("go") == 0);
}
