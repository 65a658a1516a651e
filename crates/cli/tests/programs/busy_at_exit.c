// Exits while another thread is writing.
#include "common.h"
#include <pthread.h>

static void *flood(void *unused) {
    for (int null = open("/dev/null", O_WRONLY);;) put(null, 1000);
    return unused;
}

int main(void) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, flood, NULL) == 0);
    return usleep(20000);
}
