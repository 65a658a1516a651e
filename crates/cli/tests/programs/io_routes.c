// io_routes ROUTE: moves bytes by one route. The test holds the figures to expect.
#include "common.h"
#include <dirent.h>
#include <locale.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <wchar.h>

#define VECTOR(size) (&(struct iovec){block, size})
#define MESSAGE(size) ((struct msghdr){.msg_iov = VECTOR(size), .msg_iovlen = 1})

static void wide_stdio(void) {
    MUST(setlocale(LC_ALL, "C.UTF-8"));
    FILE *file = fopen("first", "w");
    for (int i = 0; i < 100; i++) fwprintf(file, L"%lc\n", (wint_t)0x20ac); // 3 bytes and 1
    fclose(file);
    file = fopen("first", "r");
    while (fgetwc(file) != WEOF) {}
    fclose(file);
}

static void print_list(int fd, const char *format, ...) {
    va_list list;
    va_start(list, format);
    vdprintf(fd, format, list);
    va_end(list);
}

static void descriptor_printf(void) {
    int fd = create("first");
    dprintf(fd, "%0100d", 1);
    print_list(fd, "%020d", 2);
}

static void unbuffered_stdio(void) {
    FILE *file = fdopen(create("first"), "w");
    setvbuf(file, NULL, _IONBF, 0);
    for (int i = 0; i < 50; i++) fputc('x', file);
}

static void raw_system_calls(void) {
    int fd = syscall(SYS_openat, AT_FDCWD, "first", O_RDWR | O_CREAT, 0644);
    MUST(syscall(SYS_write, fd, block, 100) == 100);
    MUST(syscall(SYS_pread64, fd, block, 30, 0) == 30);
}

static void sockets(void) {
    int pair[2];
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    struct mmsghdr two[] = {{MESSAGE(8), 0}, {MESSAGE(16), 0}};
    MUST(send(pair[0], block, 1, 0) == 1 && recv(pair[1], block, 99, 0) == 1);
    MUST(sendto(pair[0], block, 2, 0, NULL, 0) == 2 && recvfrom(pair[1], block, 99, 0, NULL, NULL) == 2);
    MUST(sendmsg(pair[0], &MESSAGE(4), 0) == 4 && recvmsg(pair[1], &MESSAGE(99), 0) == 4);
    MUST(sendmmsg(pair[0], two, 2, 0) == 2 && recvmmsg(pair[1], two, 2, 0, NULL) == 2);
    MUST(write(pair[0], block, 32) == 32 && read(pair[1], block, 99) == 32);
}

static void sendfile_to_socket(void) {
    int pair[2], fd = create("first");
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    put(fd, 3000);
    MUST(sendfile(pair[0], fd, &(off_t){0}, 1000) == 1000);
    MUST(sendfile64(pair[0], fd, &(off64_t){1000}, 9000) == 2000);
}

static void splice_through_pipe(void) {
    int ends[2], from = create("first"), to = creat("second", 0644);
    MUST(pipe(ends) == 0);
    put(from, 3000);
    MUST(splice(from, &(off64_t){0}, ends[1], NULL, 2000, 0) == 2000);
    MUST(splice(ends[0], NULL, to, NULL, 500, 0) == 500);
}

static void peeks(void) {
    int pair[2];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    put(pair[0], 10);
    MUST(recv(pair[1], block, 99, MSG_PEEK) == 10);
    MUST(recvmsg(pair[1], &MESSAGE(99), MSG_PEEK) == 10);
    MUST(recvmmsg(pair[1], &(struct mmsghdr){MESSAGE(99), 0}, 1, MSG_PEEK, NULL) == 1);
    MUST(recv(pair[1], block, 99, 0) == 10);
}

static void vmsplice_both_ways(void) {
    int ends[2];
    MUST(pipe(ends) == 0);
    MUST(vmsplice(ends[1], VECTOR(700), 1, 0) == 700);
    MUST(vmsplice(ends[0], VECTOR(300), 1, 0) == 300);
}

static void duplicates(void) {
    int fd = create("first"), other = create("second");
    put(other, 1000);
    int copies[] = {dup(fd), dup2(fd, 40), dup3(fd, 41, O_CLOEXEC), fcntl(fd, F_DUPFD, 50),
                    fcntl(fd, F_DUPFD_CLOEXEC, 60), dup2(fd, other)};
    close(fd);
    for (int i = 0; i < 6; i++) put(copies[i], 1 << i);
}

static void high_descriptors(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    MUST(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    int highest = limit.rlim_max > 70000 ? 70000 : limit.rlim_max - 1;
    put(dup2(create("first"), 1025), 100);
    put(dup2(create("second"), highest), 20);
}

static void passed_over_socket(void) {
    int pair[2], fd = create("first");
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    struct { struct cmsghdr header; int fd; } rights = {{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}, fd};
    struct msghdr message = {.msg_iov = VECTOR(1), .msg_iovlen = 1, .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    MUST(sendmsg(pair[0], &message, 0) == 1 && close(fd) == 0);
    fd = create("second");
    put(fd, 20);
    close(fd);
    MUST(recvmsg(pair[1], &message, 0) == 1 && rights.fd == fd);
    put(fd, 100);
}

static void spawn_redirection(void) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, "first", O_WRONLY | O_CREAT, 0644);
    pid_t pid;
    char *args[] = {"printf", "%0100d", "1", NULL};
    MUST(posix_spawnp(&pid, "printf", &actions, NULL, args, environ) == 0 && status_of(pid) == 0);
}

static void relative_paths(void) {
    put(create("first"), 100);
    MUST(symlink("first", "link") == 0 && chdir("..") == 0);
    put(create("./work/../work//link"), 20);
}

static void many_files(void) {
    for (int i = 0; i < 20000; i++) {
        char name[32];
        snprintf(name, sizeof name, "file-%d", i);
        int fd = create(name);
        put(fd, 1 + i % 100);
        close(fd);
    }
}

static void *close_in_thread(void *fd) { return close(*(int *)fd), NULL; }

// Writes 100 bytes to "first", frees its number in the given way and writes 20 to "second".
static void reuse(const char *way) {
    int fd = create("first");
    put(fd, 100);
    pthread_t thread;
    if (is(way, "close")) close(fd);
    if (is(way, "fclose")) fclose(fdopen(fd, "a"));
    if (is(way, "close_range")) close_range(fd, ~0u, 0);
    if (is(way, "closefrom")) closefrom(fd);
    if (is(way, "raw_close")) syscall(SYS_close, fd);
    if (is(way, "raw_close_range")) syscall(SYS_close_range, fd, ~0u, 0);
    if (is(way, "other_thread") && !pthread_create(&thread, NULL, close_in_thread, &fd))
        pthread_join(thread, NULL);
    // The C library opens these itself, so no wrapper of open() sees the new file.
    FILE *file = is(way, "freopen") ? freopen("second", "w", fdopen(fd, "a")) : fopen("second", "w");
    MUST(fileno(file) == fd);
    put(fd, 20);
}

static void reuse_after_closedir(void) {
    int fd = open(".", O_RDONLY);
    MUST(read(fd, block, 1) < 0 && closedir(fdopendir(fd)) == 0);
    MUST(fileno(fopen("second", "w")) == fd);
    put(fd, 20);
}

#define ROUTE(name) if (is(argv[1], #name)) return name(), 0

int main(int argc, char **argv) {
    if (argc == 3) return reuse(argv[2]), 0;
    ROUTE(wide_stdio);
    ROUTE(descriptor_printf);
    ROUTE(unbuffered_stdio);
    ROUTE(raw_system_calls);
    ROUTE(sockets);
    ROUTE(sendfile_to_socket);
    ROUTE(splice_through_pipe);
    ROUTE(peeks);
    ROUTE(vmsplice_both_ways);
    ROUTE(duplicates);
    ROUTE(high_descriptors);
    ROUTE(passed_over_socket);
    ROUTE(spawn_redirection);
    ROUTE(relative_paths);
    ROUTE(many_files);
    ROUTE(reuse_after_closedir);
    MUST(!"the route is known");
}
