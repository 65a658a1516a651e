// Hazard: a wrapper that makes the system call itself must do what the C library does around it.
// That keeps ppoll's timeout, restores the type of cancellation, and lets each wait be cancelled.
// expect: payload.dat read_bytes=0 write_bytes=3
#include "../common.h"
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>

static int pair[2];
static volatile pid_t waiter;

static void *wait_for_ever(void *name) {
    struct pollfd entry = {pair[0], POLLIN, 0};
    struct msghdr message = {.msg_iov = &(struct iovec){block, 1}, .msg_iovlen = 1};
    int epoll = epoll_create1(0);
    waiter = syscall(SYS_gettid);
    if (is(name, "recv")) recv(pair[0], block, 1, 0);
    if (is(name, "recvmsg")) recvmsg(pair[0], &message, 0);
    if (is(name, "poll")) poll(&entry, 1, -1);
    if (is(name, "ppoll")) ppoll(&entry, 1, NULL, NULL);
    if (is(name, "epoll_wait")) epoll_wait(epoll, &(struct epoll_event){0}, 1, -1);
    return NULL;
}

static int is_asleep(pid_t thread) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    FILE *stat = fopen(path, "r");
    MUST(stat && fscanf(stat, "%*d %*s %c", &state) == 1 && fclose(stat) == 0);
    return state == 'S';
}

// In a process of its own, since the first cancellation changes how later calls are made.
static void cancel(char *name) {
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        void *result;
        alarm(60);
        MUST(pthread_create(&thread, NULL, wait_for_ever, name) == 0);
        while (!waiter || !is_asleep(waiter)) usleep(1000);
        MUST(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        _exit(result != PTHREAD_CANCELED);
    }
    MUST(status_of(child) == 0);
}

static void *check_calls(void *unused) {
    struct timespec timeout = {0, 1000000};
    sigset_t none;
    sigemptyset(&none);
    int type;
    MUST(ppoll(NULL, 0, &timeout, &none) == 0 && timeout.tv_nsec == 1000000);
    MUST(send(pair[1], "ab", 2, 0) == 2 && recv(pair[0], block, 9, MSG_PEEK) == 2);
    MUST(recv(pair[0], block, 9, 0) == 2 && recv(pair[0], block, 9, MSG_DONTWAIT) == -1 && errno == EAGAIN);
    MUST(pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type) == 0 && type == PTHREAD_CANCEL_DEFERRED);
    append_payload(1);
    return unused;
}

int main(void) {
    pthread_t thread;
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    check_calls(NULL), check_calls(NULL);
    for (char **name = (char *[]){"recv", "recvmsg", "poll", "ppoll", "epoll_wait", NULL}; *name; name++)
        cancel(*name);
    MUST(pthread_create(&thread, NULL, check_calls, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return 0;
}
