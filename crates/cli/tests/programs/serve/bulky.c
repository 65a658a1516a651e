// bulky COUNT: waits for the file `go`, and makes COUNT writes. Every pack of their events is large,
// since it must name 50 files whose paths are long and do not compress.
#include "../common.h"
#include <sys/stat.h>

enum { FILES = 50, DEPTH = 15, NAME = 250 };

int main(int argc, char **argv) {
    int files[FILES];
    for (int i = 0; i < FILES; i++) {
        char path[DEPTH * NAME] = {0};
        for (int at = 0; at < sizeof path - 1; at++) {
            if (at % NAME == NAME - 1) MUST(mkdir(path, 0700) == 0);
            path[at] = at % NAME == NAME - 1 ? '/' : 'a' + random() % 26;
        }
        files[i] = create(path);
    }
    while (access("go", F_OK) != 0) usleep(5000);
    for (long i = atol(argv[1]); i > 0; i--) put(files[i % 200 < FILES ? i % 200 : 0], 0);
    dprintf(1, "done\n");
}
