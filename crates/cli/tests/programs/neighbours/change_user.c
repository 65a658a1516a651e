// Gives up root while another thread is in a call, writes 300 bytes of payload.dat before and after,
// and then runs its arguments.
#include "../common.h"
#include <grp.h>
#include <pthread.h>

static int ends[2], payload;

static void *write_when_told(void *unused) {
    char byte;
    MUST(read(ends[0], &byte, 1) == 1 && syscall(SYS_getuid) == 65534);
    put(payload, 100);
    return unused;
}

int main(int count, char **words) {
    MUST(count > 1 && pipe2(ends, O_CLOEXEC) == 0);
    put(payload = create("payload.dat"), 100);
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, write_when_told, NULL) == 0);
    MUST(setgroups(0, NULL) == 0 && setgid(65534) == 0 && setuid(65534) == 0);
    put(ends[1], 1);
    MUST(pthread_join(thread, NULL) == 0);

    pid_t child = fork();
    if (child == 0) {
        put(payload, 100);
        MUST(execvp(words[1], words + 1) == 0);
    }
    return status_of(child);
}
