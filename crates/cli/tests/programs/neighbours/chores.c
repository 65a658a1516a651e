// What a tool that wraps the C library must get right beside the probe: threads that allocate and
// write, and children made in each way. It writes 1,000 bytes of payload.dat, and reads them.
#include "../common.h"
#include <pthread.h>
#include <spawn.h>

static void *allocate_and_write(void *unused) {
    for (size_t size = 1; size < 1 << 22; size *= 2) {
        void *volatile memory = calloc(1, size);
        MUST(memory);
        free(memory);
    }
    append_payload(100);
    return unused;
}

int main(int count, char **words) {
    if (count > 1) {
        allocate_and_write(NULL);
        return 0;
    }
    pthread_t threads[5];
    for (int i = 0; i < 5; i++) MUST(pthread_create(&threads[i], NULL, allocate_and_write, NULL) == 0);
    for (int i = 0; i < 5; i++) MUST(pthread_join(threads[i], NULL) == 0);

    pid_t child = fork();
    if (child == 0) {
        allocate_and_write(NULL);
        _exit(0);
    }
    MUST(status_of(child) == 0);

    char *again[] = {words[0], "child", NULL};
    if ((child = vfork()) == 0) {
        execvp(again[0], again);
        _exit(1);
    }
    MUST(status_of(child) == 0);
    MUST(posix_spawnp(&child, again[0], NULL, NULL, again, environ) == 0 && status_of(child) == 0);
    MUST(system("chores child") == 0);
    FILE *command = popen("chores child", "r");
    MUST(command && fgetc(command) == EOF && pclose(command) == 0);

    FILE *payload = fopen("payload.dat", "r");
    printf("%zu bytes\n", fread(block, 1, sizeof block, payload));
    fclose(payload);
    for (char **entry = environ; *entry; entry++) puts(*entry);
    return 0;
}
