// Every appio event, after each kind of call. With the argument "high", all descriptors are above
// 1,024. With -DOPENED the tool is opened as libtool.so, and otherwise it is linked.
#define _GNU_SOURCE
#include "appio_tool.h"
#include "check.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-result"

#define STEP(calls, list)             \
    do {                              \
        tool->reset();                \
        calls;                        \
        tool->expect(__LINE__, list); \
    } while (0)
#define FAILS(call, code) EQUAL((call) == -1 ? errno : 0, code)
#define READS(calls, bytes, mean) " READ_USEC>=0 READ_CALLS=" #calls " READ_BYTES=" #bytes " READ_BLOCK_SIZE=" #mean " "
#define WRITES(calls, bytes, mean) " WRITE_USEC>=0 WRITE_CALLS=" #calls " WRITE_BYTES=" #bytes " WRITE_BLOCK_SIZE=" #mean " "
#define RECEIVES(calls, bytes, mean) " RECV_USEC>=0 RECV_CALLS=" #calls " RECV_BYTES=" #bytes " RECV_BLOCK_SIZE=" #mean " "
#define SENDS(calls, bytes, mean) " SEND_USEC>=0 SEND_CALLS=" #calls " SEND_BYTES=" #bytes " SEND_BLOCK_SIZE=" #mean " "
#define SEEKS(calls, mean) " SEEK_USEC>=0 SEEK_CALLS=" #calls " SEEK_ABS_STRIDE_SIZE=" #mean " "

static const struct tool *tool;
static char data[1 << 20];
static struct iovec parts[] = {{data, 3}, {data, 4}};
// Bound by the loader as data, before any set exists.
static ssize_t (*volatile kept_pointer)(int, const void *, size_t) = write;
// The compiler cannot see these sizes, so a fortified build calls the checking forms.
static volatile size_t zero = 0, ten = 10;
static volatile int read_only = O_RDONLY;

static void files(void) {
    int fd, other;
    STEP(fd = open("file", O_RDWR | O_CREAT, 0600), "OPEN_CALLS=1 OPEN_FDS=1");
    STEP(write(fd, data, 100); write(fd, data, 1); write(fd, data, 1), WRITES(3, 102, 34));
    STEP(write(fd, data, 0); kept_pointer(fd, data, 8), WRITES(2, 8, 4));
    STEP(pwrite(fd, data, 13, 110); writev(fd, parts, 2); pwritev(fd, parts, 2, 0); pwritev2(fd, parts, 2, 0, 0), WRITES(4, 34, 8));
    // The file has 123 bytes, and the position is 117.
    STEP(lseek(fd, 17, SEEK_SET); lseek(fd, -7, SEEK_CUR); lseek(fd, -3, SEEK_END), SEEKS(3, 72));
    STEP(FAILS(lseek(fd, -500, SEEK_CUR), EINVAL); lseek(fd, 100, SEEK_SET), SEEKS(2, 20));
    STEP(read(fd, data, ten); read(fd, data, 51); read(fd, data, 999), READS(3, 23, 30) "READ_SHORT=1 READ_EOF=1");
    STEP(read(fd, data, zero), READS(1, 0, 0));
    STEP(pread(fd, data, ten, 0); preadv(fd, parts, 2, 0); preadv2(fd, parts, 2, 120, 0); readv(fd, parts, 2),
         READS(4, 20, 8) "READ_SHORT=1 READ_EOF=1");
    STEP(FAILS(read(-1, data, 1), EBADF); FAILS(read(1 << 30, data, 1), EBADF); FAILS(write(-7, data, 1), EBADF),
         READS(2, 0, 0) WRITES(1, 0, 0) "READ_ERR=2 WRITE_ERR=1");
    STEP(errno = EDOM; pread(fd, data, 1, 0); lseek(fd, 0, SEEK_SET); EQUAL(errno, EDOM), READS(1, 1, 1) SEEKS(1, 123));
    STEP(lseek(fd, 5L << 30, SEEK_SET); lseek(fd, 0, SEEK_SET), SEEKS(2, 5368709120));

    void *vast = mmap(NULL, 5L << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(vast != MAP_FAILED);
    STEP(pread(fd, vast, (4L << 30) + 5, 0), READS(1, 123, 4294967301) "READ_SHORT=1");

    other = creat("copy", 0600);
    STEP(EQUAL(sendfile(other, fd, NULL, 20), 20); EQUAL(copy_file_range(fd, NULL, other, NULL, 30, 0), 30),
         READS(2, 50, 25) WRITES(2, 50, 25));
    STEP(close(fd); close(other), "");
}

static void *close_it(void *fd) { return (void *)(long)close(*(int *)fd); }

static void opens(void) {
    int fd, early = open("file", O_RDONLY), pair[2];
    char pattern[] = "fileXXXXXX";
    pthread_t thread;
    FILE *stream;
    STEP(FAILS(open("absent", O_RDONLY), ENOENT); CHECK(!fopen("absent", "r")), "OPEN_CALLS=2 OPEN_ERR=2");
    STEP(open("file", read_only); openat(AT_FDCWD, "file", read_only); creat("copy", 0600); mkstemp(pattern); fopen("file", "r"),
         "OPEN_CALLS=5 OPEN_FDS=5");
    STEP(fd = open("file", O_RDONLY); stream = fopen("file", "r"); close(fd); fclose(stream), "OPEN_CALLS=2");
    STEP(fd = open("file", O_RDONLY); pipe(pair); close(pair[0]); close(pair[1]); close(early), "OPEN_CALLS=1 OPEN_FDS=1");
    STEP(fd = open("file", O_RDONLY); dup2(fd, fd); dup2(-1, fd); close(dup(fd)), "OPEN_CALLS=1 OPEN_FDS=1");
    STEP(fd = open("file", O_RDONLY); dup2(0, fd), "OPEN_CALLS=1");
    STEP(fd = open("file", O_RDONLY); pthread_create(&thread, NULL, close_it, &fd); pthread_join(thread, NULL), "OPEN_CALLS=1");
    STEP(fd = open("file", O_RDONLY); if (!vfork()) _exit(close(fd)), "OPEN_CALLS=1 OPEN_FDS=1");
}

static void ignore(int signal) { (void)signal; }

// Ends any call that waits. It repeats, in case the first signal comes before the call.
static void interrupt_every(long microseconds) {
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL) == 0);
}

static void set_blocking(int fd, int blocks) { CHECK(fcntl(fd, F_SETFL, blocks ? 0 : O_NONBLOCK) == 0); }

static void pipes(void) {
    int ends[2];
    CHECK(pipe2(ends, O_NONBLOCK) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 65536) == 65536);
    STEP(FAILS(read(ends[0], data, 5), EAGAIN), READS(1, 0, 0) "READ_ERR=1 READ_WOULD_BLOCK=1");
    set_blocking(ends[0], 1), interrupt_every(5000);
    STEP(FAILS(read(ends[0], data, 5), EINTR), READS(1, 0, 0) "READ_ERR=1 READ_WOULD_BLOCK=1 READ_INTERRUPTED=1");
    STEP(write(ends[1], data, 100000), WRITES(1, 65536, 100000) "WRITE_SHORT=1");
    STEP(FAILS(write(ends[1], data, 1), EAGAIN), WRITES(1, 0, 0) "WRITE_ERR=1 WRITE_WOULD_BLOCK=1");
    set_blocking(ends[1], 1);
    STEP(FAILS(write(ends[1], data, 1), EINTR), WRITES(1, 0, 0) "WRITE_ERR=1 WRITE_WOULD_BLOCK=1 WRITE_INTERRUPTED=1");
    interrupt_every(0);
}

static void sockets(void) {
    int ends[2];
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    struct mmsghdr messages[] = {{message, 0}, {message, 0}};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    STEP(write(ends[0], data, 6), WRITES(1, 6, 6) "SOCK_WRITE_CALLS=1 SOCK_WRITE_BYTES=6 SOCK_WRITE_USEC>=0");
    STEP(read(ends[1], data, ten); FAILS(read(ends[1], data, ten), EAGAIN),
         READS(2, 6, 10) "READ_SHORT=1 READ_ERR=1 READ_WOULD_BLOCK=1 SOCK_READ_CALLS=2 SOCK_READ_BYTES=6 "
                         "SOCK_READ_SHORT=1 SOCK_READ_ERR=1 SOCK_READ_WOULD_BLOCK=1 SOCK_READ_USEC>=0");
    STEP(send(ends[0], data, 20, 0); sendto(ends[0], data, 3, 0, NULL, 0); sendmsg(ends[0], &message, 0); sendmmsg(ends[0], messages, 2, 0),
         SENDS(4, 44, 11));
    STEP(recv(ends[1], data, ten, MSG_PEEK), RECEIVES(1, 0, 0));
    STEP(recv(ends[1], data, ten, 0); recvfrom(ends[1], data, ten, 0, NULL, NULL); recvmsg(ends[1], &message, 0);
         recvmmsg(ends[1], messages, 2, 0, NULL); recv(ends[1], data, 59, 0),
         RECEIVES(5, 44, 20) "RECV_SHORT=1");
    STEP(FAILS(recv(ends[1], data, 1, 0), EAGAIN), RECEIVES(1, 0, 0) "RECV_ERR=1 RECV_WOULD_BLOCK=1");

    // A call that fails has its time too, and this one cannot end before its timeout.
    set_blocking(ends[1], 1);
    setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 30000}, sizeof(struct timeval));
    STEP(FAILS(recv(ends[1], data, 1, 0), EAGAIN), "RECV_USEC>=15000 RECV_CALLS=1 RECV_ERR=1 RECV_WOULD_BLOCK=1");
    STEP(FAILS(read(ends[1], data, 1), EAGAIN), "READ_USEC>=15000 READ_CALLS=1 READ_ERR=1 READ_WOULD_BLOCK=1 "
         "SOCK_READ_USEC>=15000 SOCK_READ_CALLS=1 SOCK_READ_ERR=1 SOCK_READ_WOULD_BLOCK=1");
    setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 0}, sizeof(struct timeval));
    interrupt_every(5000);
    STEP(FAILS(recv(ends[1], data, 1, 0), EINTR), RECEIVES(1, 0, 0) "RECV_ERR=1 RECV_WOULD_BLOCK=1 RECV_INTERRUPTED=1");

    char list[400];
    long taken;
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){8192}, sizeof(int)) == 0);
    STEP(taken = send(ends[0], data, sizeof data, 0); sprintf(list, "SEND_USEC>=0 SEND_CALLS=1 SEND_SHORT=1 SEND_BLOCK_SIZE=1048576 SEND_BYTES=%ld", taken), list);
    EQUAL(recv(ends[1], data, sizeof data, 0), taken);
    STEP(taken = write(ends[0], data, sizeof data);
         sprintf(list, "WRITE_USEC>=0 WRITE_CALLS=1 WRITE_SHORT=1 WRITE_BLOCK_SIZE=1048576 WRITE_BYTES=%ld "
                 "SOCK_WRITE_USEC>=0 SOCK_WRITE_CALLS=1 SOCK_WRITE_SHORT=1 SOCK_WRITE_BYTES=%ld", taken, taken), list);
    set_blocking(ends[0], 1);
    STEP(FAILS(send(ends[0], data, 1, 0), EINTR), SENDS(1, 0, 0) "SEND_ERR=1 SEND_WOULD_BLOCK=1 SEND_INTERRUPTED=1");
    interrupt_every(0);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 30000}, sizeof(struct timeval));
    STEP(FAILS(send(ends[0], data, 1, 0), EAGAIN), "SEND_USEC>=15000 SEND_CALLS=1 SEND_ERR=1 SEND_WOULD_BLOCK=1");
    STEP(FAILS(write(ends[0], data, 1), EAGAIN), "WRITE_USEC>=15000 WRITE_CALLS=1 WRITE_ERR=1 WRITE_WOULD_BLOCK=1 "
         "SOCK_WRITE_USEC>=15000 SOCK_WRITE_CALLS=1 SOCK_WRITE_ERR=1 SOCK_WRITE_WOULD_BLOCK=1");
    close(ends[1]);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && close(ends[0]) == 0);
    STEP(recv(ends[1], data, zero + 1, 0), RECEIVES(1, 0, 0) "RECV_EOF=1");
}

static void waits(void) {
    int epoll = epoll_create1(0);
    struct pollfd none[] = {{.fd = -1}};
    struct timespec pause = {0, 2000000};
    struct epoll_event event;
    STEP(select(0, NULL, NULL, NULL, &(struct timeval){0, 2000}), "SELECT_USEC>=1999");
    STEP(pselect(0, NULL, NULL, NULL, &pause, NULL), "SELECT_USEC>=1999");
    STEP(poll(none, zero + 1, 2), "SELECT_USEC>=1999");
    STEP(ppoll(none, zero + 1, &pause, NULL), "SELECT_USEC>=1999");
    STEP(epoll_wait(epoll, &event, 1, 2), "SELECT_USEC>=1999");
    STEP(epoll_pwait(epoll, &event, 1, 2, NULL), "SELECT_USEC>=1999");

    // Each of these takes less than a microsecond, and they must add up all the same.
    STEP(for (int i = 0; i < 10000; i++) lseek(epoll, 0, SEEK_CUR), "SEEK_USEC>=100 SEEK_CALLS=10000");
}

static FILE *stream_of(const char *path, const char *mode) {
    static char buffer[1000];
    FILE *stream = fopen(path, mode);
    CHECK(stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0);
    return stream;
}

static void streams(void) {
    FILE *stream = stream_of("stream", "w");
    STEP(fwrite(data, 5, ten, stream), WRITES(1, 50, 50));
    STEP(fflush(stream), "");
    STEP(fwrite(data, 1, 2500, stream); fwrite(data, 1, zero, stream); fflush(stream), WRITES(2, 2500, 1250));
    STEP(fprintf(stream, "%49d\n", 7); fflush(stream), WRITES(1, 50, 50));
    STEP(putc_unlocked('x', stream); fwrite(data, ten, 3, stream); fprintf(stream, "%69d", 7); fflush(stream), WRITES(2, 100, 50));
    STEP(fread(data, 1, ten, stream), READS(1, 0, 0) "READ_ERR=1");
    STEP(fclose(stream), "");

    // The file has 2,700 bytes.
    fpos_t position;
    stream = stream_of("stream", "r");
    STEP(fread(data, 4, ten, stream); fread(data, 1, zero, stream), READS(2, 40, 40));
    fgetpos(stream, &position);
    STEP(fseek(stream, 1500, SEEK_SET); fread(data, ten, 1, stream), READS(1, 10, 10) SEEKS(1, 1460));
    STEP(fsetpos(stream, &position); rewind(stream); fseeko(stream, -100, SEEK_END); ftell(stream), SEEKS(3, 1370));
    STEP(fread(data, ten, 30, stream); fread(data, ten, 1, stream), READS(2, 100, 300) "READ_SHORT=1 READ_EOF=1");
    STEP(fwrite(data, 1, ten, stream), WRITES(1, 0, 0) "WRITE_ERR=1");
    fclose(stream);

    stream = stream_of("stream", "r");
    STEP(while (getc_unlocked(stream) != EOF); fclose(stream), READS(4, 2700, 1000) "READ_SHORT=1 READ_EOF=1");
    stream = stream_of("stream", "r");
    STEP(fgets(data, 11, stream); fread(data, 1, 2690, stream); fclose(stream), READS(2, 2700, 1845));
    stream = stream_of("stream", "r");
    STEP(fread(data, 1, ten, stream); while (getc(stream) != EOF); fclose(stream), READS(4, 2700, 670) "READ_SHORT=1 READ_EOF=1");
    stream = stream_of("stream", "r");
    STEP(fread(data, 1, ten, stream); fgets(data, 6, stream); fread(data, 1, ten, stream); getc(stream); fclose(stream), READS(2, 26, 10));
    stream = stream_of("stream", "r+");
    STEP(fread(data, 1, ten, stream); fseek(stream, 0, SEEK_CUR); fwrite(data, 1, ten, stream); fclose(stream),
         READS(1, 10, 10) WRITES(1, 10, 10) SEEKS(1, 0));
    int null = open("/dev/null", O_WRONLY);
    STEP(dprintf(null, "%30d", 7), WRITES(1, 30, 30));
}

static void move_descriptors_up(void) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    if (limit.rlim_max < 2048) SKIP("a limit of 2,048 open files");
    limit.rlim_cur = 2048;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    while (dup(2) < 1500) {}
}

int main(int argc, char **argv) {
#ifdef OPENED
    void *library = dlopen("libtool.so", RTLD_LAZY | RTLD_LOCAL);
    CHECK(library && (tool = dlsym(library, "appio_tool")));
#else
    extern const struct tool appio_tool;
    tool = &appio_tool;
#endif
    if (argc > 1 && strcmp(argv[1], "high") == 0) move_descriptors_up();
    // So that some calls are bound before the set exists, and others after.
    close(open("/dev/null", O_RDONLY));
    tool->start();
    files(), opens(), pipes(), sockets(), waits(), streams();
    return 0;
}
