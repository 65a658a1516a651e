// Spawns ./NAME in DIRECTORY, which the child reaches in each way that posix_spawn offers.
#include "../common.h"
#include <spawn.h>

static void spawn(posix_spawn_file_actions_t *actions, char *program) {
    pid_t child;
    MUST(posix_spawn(&child, program, actions, NULL, (char *[]){program, NULL}, environ) == 0);
    dprintf(1, "status %d\n", status_of(child));
    posix_spawn_file_actions_destroy(actions);
    posix_spawn_file_actions_init(actions);
}

int main(int count, char **words) {
    MUST(count == 3);
    char *directory = words[1], *program = words[2];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);

    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, "/");
    posix_spawn_file_actions_addchdir_np(&actions, directory + 1);
    spawn(&actions, program);

    posix_spawn_file_actions_addfchdir_np(&actions, open(directory, O_PATH | O_CLOEXEC));
    spawn(&actions, program);

    // The parent's descriptor of this number is another directory.
    int reused = open(".", O_PATH | O_CLOEXEC);
    posix_spawn_file_actions_addopen(&actions, reused, directory, O_RDONLY, 0);
    posix_spawn_file_actions_addfchdir_np(&actions, reused);
    spawn(&actions, program);
    return 0;
}
