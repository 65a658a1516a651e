// Known calls on sockets of its own, all on loopback. It prints the ports that it was given.
#include "common.h"
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

typedef struct {
    int fd;
    socklen_t length;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
} Bound;

static Bound bound(int family, int type) {
    Bound it = {.fd = socket(family, type, 0), .length = sizeof it.v6};
    if (family == AF_INET) it.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (family == AF_INET6) it.v6.sin6_addr = in6addr_loopback;
    it.any.sa_family = family;
    if (bind(it.fd, &it.any, it.length) != 0 && family == AF_INET6) exit(77);
    MUST(getsockname(it.fd, &it.any, &it.length) == 0);
    printf("%d ", ntohs(it.v4.sin_port));
    return it;
}

static void tcp(int family) {
    Bound server = bound(family, SOCK_STREAM), client = bound(family, SOCK_STREAM);
    MUST(listen(server.fd, 1) == 0 && connect(client.fd, &server.any, server.length) == 0);
    int served = accept(server.fd, 0, 0);
    MUST(recv(served, block, 10, MSG_DONTWAIT) < 0 && errno == EAGAIN);
    put(client.fd, 300);
    MUST(recv(served, block, 1000, 0) == 300);
    MUST(send(served, block, 20, 0) == 20 && read(client.fd, block, 20) == 20);
    MUST(close(client.fd) == 0 && close(served) == 0);
}

static void connects(void) {
    Bound deaf = bound(AF_INET, SOCK_STREAM), server = bound(AF_INET, SOCK_STREAM);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    MUST(connect(fd, &deaf.any, deaf.length) < 0 && errno == ECONNREFUSED);

    struct pollfd pending = {socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), POLLOUT, 0};
    MUST(listen(server.fd, 1) == 0);
    MUST(connect(pending.fd, &server.any, server.length) < 0 && errno == EINPROGRESS);
    MUST(poll(&pending, 1, -1) == 1);
    put(pending.fd, 5);
}

static void udp(void) {
    Bound first = bound(AF_INET, SOCK_DGRAM), second = bound(AF_INET, SOCK_DGRAM);
    Bound loose = bound(AF_INET, SOCK_DGRAM), tied = bound(AF_INET, SOCK_DGRAM), from = loose;
    for (int i = 0; i < 3; i++) {
        MUST(sendto(loose.fd, block, 100, 0, &first.any, first.length) == 100);
        MUST(sendto(loose.fd, block, 7, 0, &second.any, second.length) == 7);
        MUST(recvfrom(first.fd, block, 100, 0, &from.any, &from.length) == 100);
    }
    MUST(connect(tied.fd, &first.any, first.length) == 0 && send(tied.fd, block, 11, 0) == 11);
    MUST(recvfrom(first.fd, block, 11, 0, &from.any, &from.length) == 11);
}

static void local(const char *directory) {
    struct sockaddr_un named = {AF_UNIX, ""}, abstract = {AF_UNIX, ""};
    snprintf(named.sun_path, sizeof named.sun_path, "%s/door", directory);
    socklen_t length = 3 + snprintf(abstract.sun_path + 1, sizeof abstract.sun_path - 1, "%s", directory);
    for (int i = 0; i < 2; i++) {
        struct sockaddr *address = (struct sockaddr *)(i ? &abstract : &named);
        int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
        MUST(bind(server, address, i ? length : sizeof named) == 0 && listen(server, 1) == 0);
        MUST(connect(client, address, i ? length : sizeof named) == 0);
        put(client, 40 + i);
        MUST(read(accept(server, 0, 0), block, 40 + i) == 40 + i);
    }
}

// Each kind times out once, after 5 ms, and is then ended by the second of two sockets.
static void waits(void) {
    Bound idle = bound(AF_INET, SOCK_DGRAM), busy = bound(AF_INET, SOCK_DGRAM);
    MUST(connect(busy.fd, &busy.any, busy.length) == 0);
    struct pollfd both[] = {{idle.fd, POLLIN, 0}, {busy.fd, POLLIN, 0}};
    struct epoll_event event = {EPOLLIN, {.fd = busy.fd}};
    int epoll = epoll_create1(0);
    MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, busy.fd, &event) == 0);
    for (int ready = 0; ready < 2; ready++) {
        fd_set set;
        FD_ZERO(&set);
        FD_SET(idle.fd, &set);
        FD_SET(busy.fd, &set);
        if (ready) put(busy.fd, 1);
        MUST(select(busy.fd + 1, &set, 0, 0, ready ? 0 : &(struct timeval){0, 5000}) == ready);
        MUST(poll(both, 2, ready ? -1 : 5) == ready);
        MUST(epoll_wait(epoll, &event, 1, ready ? -1 : 5) == ready);
    }
}

static void ignore(int signal) { (void)signal; }

// A write that the pipe has no room for is short, the next is refused, and a read is interrupted.
static void hindered(void) {
    int ends[2];
    MUST(pipe2(ends, O_NONBLOCK) == 0);
    long room = fcntl(ends[1], F_SETPIPE_SZ, 1);
    char *data = calloc(2, room);
    MUST(write(ends[1], data, 2 * room) == room && write(ends[1], data, 1) < 0 && errno == EAGAIN);
    MUST(read(ends[0], data, room) == room && fcntl(ends[0], F_SETFL, 0) == 0);
    MUST(sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, 0) == 0);
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, 0) == 0);
    MUST(read(ends[0], data, 1) < 0 && errno == EINTR);
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){0}, 0) == 0);
    printf("%ld", room);
}

int main(int argc, char **argv) {
    MUST(argc > 1);
    if (is(argv[1], "tcp4")) tcp(AF_INET);
    if (is(argv[1], "tcp6")) tcp(AF_INET6);
    if (is(argv[1], "connects")) connects();
    if (is(argv[1], "udp")) udp();
    if (is(argv[1], "unix")) local(getcwd(0, 0));
    if (is(argv[1], "waits")) waits();
    if (is(argv[1], "hindered")) hindered();
}
