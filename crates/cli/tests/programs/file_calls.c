// Known calls of every kind on files. With an argument, its descriptors start above 1,024.
#include "common.h"
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void use_up_low_descriptors(void) {
    struct rlimit limit;
    MUST(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = 2048;
    MUST(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    for (int fd = 0; fd < 1500;) MUST((fd = dup(0)) >= 0);
}

static void direct(void) {
    struct stat status;
    int fd = open("top/sub/direct.tmp", O_RDWR | O_CREAT, 0644);
    for (int i = 0; i < 10; i++) put(fd, 4096);
    put(fd, 100);
    MUST(fsync(fd) == 0 && fdatasync(fd) == 0 && fstat(fd, &status) == 0);
    MUST(pwrite(fd, block, 1, 7) == 1);

    // A jump and one that follows on, then a jump to the last 60 bytes, and the end of the file.
    MUST(lseek(fd, 1000, SEEK_SET) == 1000);
    MUST(read(fd, block, 512) == 512 && read(fd, block, 512) == 512);
    MUST(lseek(fd, -60, SEEK_END) == 41000);
    MUST(read(fd, block, 512) == 60 && read(fd, block, 512) == 0);
    MUST(lseek(fd, -1, SEEK_SET) < 0 && errno == EINVAL);
    MUST(close(fd) == 0 && close(fd) < 0);

    fd = open("top/sub/direct.tmp", O_RDONLY);
    MUST(write(fd, block, 1) < 0 && errno == EBADF);
    MUST(mmap(0, 8192, PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED);
    MUST(mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    MUST(close(fd) == 0 && rename("top/sub/direct.tmp", "top/sub/renamed") == 0);
    MUST(stat("top/sub/renamed", &status) == 0 && lstat("top/sub/renamed", &status) == 0);
    MUST(unlink("top/sub/renamed") == 0);
}

static void through_stdio(void) {
    static char buffer[4096];
    FILE *stream = fopen("top/stream", "w");
    MUST(stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0);
    for (int i = 0; i < 3; i++) MUST(fprintf(stream, "%999d\n", i) == 1000 && fflush(stream) == 0);
    MUST(fclose(stream) == 0);

    stream = fopen("top/stream", "r");
    MUST(stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0);
    while (getc(stream) != EOF) {}
    MUST(fclose(stream) == 0);
}

static void failures(void) {
    struct stat status;
    for (int i = 0; i < 3; i++) MUST(open("top/missing", O_RDONLY) < 0);
    MUST(!fopen("top/missing", "r") && open("top/stream/inside", O_RDONLY) < 0);
    MUST(stat("top/missing", &status) < 0 && unlink("top/missing") < 0);
    MUST(rename("top/missing", "top/other") < 0);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) use_up_low_descriptors();
    MUST(mkdir("top", 0755) == 0 && mkdir("top/sub", 0755) == 0);
    direct();
    through_stdio();
    failures();
}
