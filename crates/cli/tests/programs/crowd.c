// One byte to each of 5,000 files in 50 directories, and 20,000 more writes to one of them.
#include "common.h"
#include <sys/stat.h>

int main(void) {
    char path[64];
    MUST(mkdir("crowd", 0755) == 0);
    for (int file = 0; file < 5000; file++) {
        sprintf(path, "crowd/%d", file % 50);
        if (file < 50) MUST(mkdir(path, 0755) == 0);
        sprintf(path, "crowd/%d/%d.dat", file % 50, file);
        int fd = create(path);
        put(fd, 1);
        for (int i = 0; file == 3217 && i < 20000; i++) MUST(write(fd, "!", 1) == 1);
        close(fd);
    }
}
