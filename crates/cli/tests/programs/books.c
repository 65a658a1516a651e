// I/O in threads, children and sockets. The argument is a number of bytes that the first process
// also writes with a system call instruction, and of which it reads back half.
#include "common.h"
#include <pthread.h>
#include <sys/socket.h>

static long raw(long number, long fd, void *data, long size) {
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(number) : "D"(fd), "S"(data), "d"(size) : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = fd, x2 __asm__("x2") = size;
    register void *x1 __asm__("x1") = data;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
#endif
}

static void *work(void *unused) {
    append_payload(1000);
    return unused;
}

int main(int argc, char **argv) {
    MUST(argc == 2);
    if (is(argv[1], "executed")) return append_payload(30), 0;

    int ends[2];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) MUST(pthread_create(&threads[i], 0, work, 0) == 0);
    for (int i = 0; i < 3; i++) MUST(pthread_join(threads[i], 0) == 0);
    if (fork() == 0) {
        put(ends[1], 500);
        MUST(send(ends[1], block, 70, 0) == 70);
        _exit(0);
    }
    MUST(wait(0) > 0);
    MUST(read(ends[0], block, 400) == 400 && recv(ends[0], block, 170, 0) == 170);
    if (fork() == 0) {
        append_payload(4);
        execl(argv[0], argv[0], "executed", NULL);
    }
    MUST(wait(0) > 0);

    long size = atol(argv[1]);
    void *data = calloc(1, size + 1);
    int fd = create("raw.dat");
    MUST(raw(SYS_write, fd, data, size) == size && lseek(fd, 0, SEEK_SET) == 0);
    MUST(raw(SYS_read, fd, data, size / 2) == size / 2);
    printf("done\n");
}
