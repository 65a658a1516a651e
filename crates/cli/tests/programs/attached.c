// Does a known amount of work before it prints, and more after each SIGUSR1.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile long watched;
static sem_t go;
static int sink;

static void work(int stores, int bytes) {
    static char zeros[4096];
    for (int i = 0; i < stores; i++) watched = i;
    if (write(sink, zeros, bytes) != bytes) _exit(99);
}

static void *work_when_told(void *stores) {
    sem_wait(&go);
    work((long)stores, 10);
    return NULL;
}

static pthread_t start(const char *name, long stores) {
    pthread_t thread;
    // It inherits the name. pthread_setname_np would write to a file.
    prctl(PR_SET_NAME, name);
    if (pthread_create(&thread, NULL, work_when_told, (void *)stores)) _exit(99);
    prctl(PR_SET_NAME, "main");
    return thread;
}

int main(void) {
    sigset_t set;
    int received;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    sem_init(&go, 0, 0);
    sink = open("/dev/null", O_WRONLY);
    pthread_t early = start("early", 200);
    work(500, 777);
    printf("%p\n", (void *)&watched);
    fflush(stdout);

    sigwait(&set, &received);
    pthread_t late = start("late", 30);

    sigwait(&set, &received);
    sem_post(&go);
    sem_post(&go);
    pthread_join(early, NULL);
    pthread_join(late, NULL);
    // Too brief to be seen, as a rule.
    sem_post(&go);
    pthread_join(start("brief", 4), NULL);
    work(1000, 4096);
    mkdir("done", 0777);

    sigwait(&set, &received);
    return 7;
}
