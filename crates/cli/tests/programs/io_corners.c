// Calls whose file, peer or error is easily got wrong. Prints the port if TCP Fast Open works.
#include "common.h"
#include <arpa/inet.h>
#include <dlfcn.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/stat.h>

static int bound(int kind, struct sockaddr_in *address) {
    int fd = socket(AF_INET, kind, 0);
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    MUST(bind(fd, (void *)address, sizeof *address) == 0);
    MUST(getsockname(fd, (void *)address, &(socklen_t){sizeof *address}) == 0);
    return fd;
}

static void sequential_despite_other_doings(void) {
    int fd = open("sequential", O_WRONLY | O_CREAT, 0644);
    for (int i = 0; i < 10; i++) {
        MUST(pwrite(fd, block, 100, i * 100) == 100 && dlclose(dlopen(NULL, RTLD_NOW)) == 0);
        pid_t child = vfork();
        if (child == 0) _exit(close(fd));
        MUST(status_of(child) == 0);
    }
    close(fd);
    fd = open("sequential", O_WRONLY);
    MUST(pwrite(fd, block, 100, 0) == 100);
}

static void one_value_for_two_descriptors(void) {
    int ready[2], idle[2], epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {.u64 = 7}};
    MUST(pipe(ready) == 0 && pipe(idle) == 0);
    MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, ready[0], &event) == 0);
    MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, idle[0], &event) == 0);
    put(ready[1], 1);
    MUST(epoll_wait(epoll, &event, 1, -1) == 1);
    // Once both are closed, the value may serve another.
    close(ready[0]), close(idle[0]);
    MUST(mkfifo("fifo", 0644) == 0);
    int fifo = open("fifo", O_RDWR);
    MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, fifo, &event) == 0);
    put(fifo, 1);
    MUST(epoll_wait(epoll, &event, 1, -1) == 1);
}

static void bad_arguments(void) {
    struct sockaddr_in address;
    int fd = bound(SOCK_DGRAM, &address);
    MUST(sendto(fd, block, 1, 0, (void *)&address, sizeof address) == 1);
    MUST(recvfrom(fd, block, 1, 0, (void *)&address, (socklen_t *)16) == -1 && errno == EFAULT);
    MUST(open((char *)16, O_RDONLY) == -1 && errno == EFAULT);
    MUST(open(memset(block, 'a', PATH_MAX + 1), O_RDONLY) == -1 && errno == ENAMETOOLONG);
    MUST(openat(999, "name", O_RDONLY) == -1 && errno == EBADF);
}

static void fast_open(void) {
    struct sockaddr_in address;
    MUST(listen(bound(SOCK_STREAM, &address), 1) == 0);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (sendto(fd, block, 7, MSG_FASTOPEN, (void *)&address, sizeof address) != 7) return;
    put(fd, 1000);
    printf("%d", ntohs(address.sin_port));
}

int main(void) {
    sequential_despite_other_doings();
    one_value_for_two_descriptors();
    bad_arguments();
    fast_open();
    return 0;
}
