// modest [family] [MIB]: prints what it has inherited, writes 1,000 bytes to /dev/null and exits with
// 3. With `family` a thread and a child write some of them. With a number it first maps that much.
#define main show_state
#include "show_state.c"
#undef main
#include <pthread.h>
#include <sys/mman.h>

static int sink;

static void *work(void *unused) {
    for (int i = 0; i < 5; i++) put(sink, 100);
    return unused;
}

static void share_work(void) {
    pthread_t thread;
    pthread_attr_t small;
    MUST(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 1 << 18) == 0);
    // The child comes first, since a joined thread counts against `ulimit -u` a little longer.
    pid_t child = fork();
    if (child == 0) work(NULL), _exit(0);
    MUST(status_of(child) == 0);
    MUST(pthread_create(&thread, &small, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv) {
    size_t bytes = atol(argv[argc - 1]) << 20;
    MUST(!bytes || mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    show_state();
    MUST((sink = open("/dev/null", O_WRONLY)) >= 0);
    if (argc > 1 && is(argv[1], "family")) share_work();
    else work(NULL), work(NULL);
    return 3;
}
