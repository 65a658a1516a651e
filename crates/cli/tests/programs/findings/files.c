// files write COUNT SIZE WRITES_PER_SYNC | stat COUNT
#include "work.h"
#include <sys/stat.h>

static void records(int fd, int count, int size, int batch) {
    for (int i = 1; i <= count; i++) {
        MUST(write(fd, block, size) == size); // place: write
        if (i % batch == 0) MUST(fsync(fd) == 0); // place: fsync
    }
}

static void look_up(const char *path, int count) {
    struct stat status;
    for (int i = 0; i < count; i++) MUST(stat(path, &status) == 0); // place: stat
}

int main(int argc, char **argv) {
    int fd = create("data");
    if (is(argv[1], "write")) records(fd, atoi(argv[2]), atoi(argv[3]), atoi(argv[4]));
    if (is(argv[1], "stat")) look_up("data", atoi(argv[2]));
}
