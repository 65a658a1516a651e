// killer VICTIMS PATH MICROSECONDS COMMAND...: starts `nonius run`, waits until PATH exists and then
// that long, kills, and waits for every descendant. Prints the front's wait status and who was hit.
// VICTIMS are letters: f for the front, c for the collector, p for the program, w for the witness.
// It picks them by name, so it runs only as the child of a PID namespace's first process.
#include "common.h"
#include <sys/prctl.h>

static pid_t front;
static char hit[8];

static char role_of(pid_t pid) {
    char path[32], line[256] = "", name[32], state;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    if (file) (void)!fgets(line, sizeof line, file), fclose(file);
    if (sscanf(line, "%*d (%31[^)]) %c", name, &state) != 2 || state == 'Z') return 0;
    if (pid == front) return 'f';
    // One that still has the front's name is about to become any of the three.
    return is(name, "nonius-collect") ? 'c' : is(name, "signal-witness") ? 'w' : is(name, "nonius") ? 'n' : 'p';
}

// The front's children have the next few ids. The program's own children are left to end as orphans.
static int strike(const char *victims) {
    char seen[8] = "";
    for (pid_t pid = front; pid < front + 4; pid++) {
        char role = role_of(pid);
        if (!role || strchr(seen, role)) continue;
        seen[strlen(seen)] = role;
        int is_victim = role == 'n' ? !is(victims, "f") : strchr(victims, role) != NULL;
        if (is_victim && kill(pid, SIGKILL) == 0) hit[strlen(hit)] = role;
    }
    return *hit;
}

int main(int argc, char **argv) {
    MUST(argc > 4 && getppid() == 1 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    if ((front = vfork()) == 0) execvp(argv[4], argv + 4), _exit(99);
    while (access(argv[2], F_OK) != 0 && role_of(front)) usleep(50);
    usleep(atoi(argv[3]));
    // A victim that is not there yet is killed at its birth.
    while (!strike(argv[1]) && role_of(front)) usleep(50);
    int status = status_of(front);
    while (wait(NULL) > 0) {}
    printf("%d %s\n", status, hit);
}
