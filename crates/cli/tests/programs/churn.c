// churn ROUNDS: in each round two threads and a child write 300 bytes to payload.dat in all. The
// files `started` and `ended` tell how far it has come.
#include "common.h"
#include <pthread.h>

__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *);

static void *work(void *unused) {
    if (nonius_region_begin) nonius_region_begin("work");
    for (int i = 0; i < 10; i++) append_payload(10);
    if (nonius_region_end) nonius_region_end("work");
    return unused;
}

int main(int argc, char **argv) {
    if (is(argv[1], "child")) return work(NULL), 0;
    close(create("started"));
    for (int round = atoi(argv[1]); round > 0; round--) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++) MUST(pthread_create(threads + i, NULL, work, NULL) == 0);
        pid_t child = fork();
        if (child == 0) MUST(execl(argv[0], argv[0], "child", NULL) == 0);
        for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
        status_of(child);
        usleep(2000);
    }
    close(create("ended"));
    return 0;
}
