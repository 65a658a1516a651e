// regions SCENE: marks regions by the probe's own functions, so it runs only under the probe.
#include "common.h"
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>

__attribute__((weak)) void nonius_region_begin(const char *), nonius_region_end(const char *),
    nonius_region_begin_n(const char *, size_t), nonius_region_end_n(const char *, size_t),
    papiex_start(int, const char *), papiex_stop(int), papiex_accum(int);
#define BEGIN nonius_region_begin
#define END nonius_region_end

static void descend(int depth) {
    BEGIN("descend");
    if (depth > 1) descend(depth - 1);
    END("descend");
}

static void *nested(void *unused) {
    int fd = create("payload.dat");
    char name[16];
    BEGIN("outer");
    put(fd, 1);
    for (int i = 0; i < 6; i++) {
        // One buffer holds each name in turn.
        snprintf(name, sizeof name, "step %d", i % 2);
        BEGIN(name);
        put(fd, i % 2 ? 100 : 10);
        nonius_region_end_n(i % 2 ? "step 1 and more" : "step 0 and more", 6);
    }
    descend(3);
    END("outer");
    put(fd, 5000);
    return unused;
}

static void threads(void) {
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        MUST(pthread_create(&thread, NULL, nested, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
}

static void many(void) {
    char name[16];
    for (int i = 0; i < 40000; i++) {
        snprintf(name, sizeof name, "%d", i % 20000);
        BEGIN(name), END(name);
    }
    descend(5000);
}

static void misuse(void) {
    for (int i = 0; i < 3; i++) {
        END("never begun"), BEGIN(NULL), END(NULL);
        BEGIN("around"), BEGIN("forgotten"), END("around");
        papiex_start(0, "a"), papiex_stop(33), papiex_accum(-1), papiex_stop(2);
        papiex_start(32, ""), papiex_start(32, ""), papiex_stop(32);
    }
    memset(block, 'n', 5000);
    BEGIN(block), END(block);
}

static void calipers(void) {
    int fd = create("payload.dat");
    papiex_start(1, NULL), put(fd, 1);
    papiex_start(2, "second"), put(fd, 10);
    papiex_stop(1), put(fd, 100);
    papiex_stop(2), put(fd, 1000);
    papiex_start(1, "first"), papiex_stop(1);
    papiex_start(1, "ignored"), papiex_stop(1);
    papiex_start(3, "loop");
    for (int i = 0; i < 100000000; i++) papiex_accum(3);
    papiex_stop(3);
}

static void killed(void) {
    BEGIN("done"), END("done");
    papiex_start(1, "running");
    BEGIN("stuck");
    append_payload(7);
    usleep(30000);
    raise(SIGKILL);
}

static void forked(void) {
    BEGIN("both"), papiex_start(1, "label");
    pid_t child = fork();
    BEGIN(child ? "parent" : "child"), END(child ? "parent" : "child");
    END("both"), papiex_stop(1);
    if (child == 0) papiex_start(1, "ignored"), papiex_stop(1), _exit(0);
    MUST(status_of(child) == 0);
}

static sigjmp_buf escape;
static void jump(int signal) { siglongjmp(escape, signal); }

static void jumped(void) {
    signal(SIGALRM, jump);
    for (volatile int round = 0; round < 10; round++) {
        if (sigsetjmp(escape, 1) != 0) continue;
        ualarm(1000, 0);
        for (;;) BEGIN("timed out"), END("timed out");
    }
    for (int i = 0; i < 1000; i++) BEGIN("after"), END("after");
}

static pthread_barrier_t all_marked;

static void *mark_and_stay(void *unused) {
    BEGIN("marked"), END("marked");
    pthread_barrier_wait(&all_marked);
    pause();
    return unused;
}

static int count_free(void) {
    int count = 0;
    for (int fd = 0; fd < 64; fd++) count += fcntl(fd, F_GETFD) == -1;
    return count;
}

// A limit of 64 descriptors leaves room for the counters of four threads.
static void crowded(void) {
    pthread_t thread;
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    int free_before = count_free();
    pthread_barrier_init(&all_marked, NULL, 2);
    for (int i = 0; i < 10; i++) {
        MUST(pthread_create(&thread, NULL, mark_and_stay, NULL) == 0);
        pthread_barrier_wait(&all_marked);
    }
    MUST(count_free() == free_before - 4);
}

static void touch(const char *name, int pages) {
    long size = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(memory != MAP_FAILED);
    madvise(memory, pages * size, MADV_NOHUGEPAGE);
    BEGIN(name);
    for (int i = 0; i < pages; i++) memory[i * size] = 1;
    END(name);
}

static void *faults(void *unused) {
    touch("warm", 1);
    touch("thrice", 100), touch("thrice", 100), touch("thrice", 100);
    return unused;
}

// The counters must be found after an exec, in a thread and in a child.
static void counted(void) {
    pthread_t thread;
    faults(NULL);
    MUST(open("/dev/null", O_RDONLY) == 3);
    MUST(pthread_create(&thread, NULL, faults, NULL) == 0 && pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    if (child == 0) faults(NULL), _exit(0);
    MUST(status_of(child) == 0);
}

// The number of the kept descriptor goes to a file, which must not be read in its place.
static void counter_closed(void) {
    touch("before", 10);
    int fd = create("payload.dat"), kept = 1023;
    while (fcntl(kept, F_GETFD) == -1) kept--;
    put(fd, 100);
    MUST(lseek(fd, 0, SEEK_SET) == 0 && kept > fd && dup2(fd, kept) == kept);
    touch("after", 10);
    MUST(lseek(fd, 0, SEEK_CUR) == 0);
}

int main(int argc, char **argv) {
    MUST(argc == 2 && BEGIN != NULL);
    if (is(argv[1], "exec")) execl(argv[0], argv[0], "counted", NULL);
    if (is(argv[1], "exec_inside")) BEGIN("replaced"), execl(argv[0], argv[0], "killed", NULL);
#define SCENE(scene) if (is(argv[1], #scene)) return scene(), 0
    SCENE(threads); SCENE(many); SCENE(misuse); SCENE(calipers); SCENE(killed); SCENE(forked);
    SCENE(jumped); SCENE(crowded); SCENE(counted); SCENE(counter_closed);
    return 99;
}
