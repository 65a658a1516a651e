// flags: -shared -fPIC
// A library that programs link to, and that announces its own versions of the C library's functions.
#include "../common.h"
#include <dlfcn.h>

#define WRAP(result, name, parameters, ...) \
    result name parameters { \
        dprintf(1, "my %s\n", #name); \
        return ((result(*) parameters)dlsym(RTLD_NEXT, #name))(__VA_ARGS__); \
    }

WRAP(int, system, (const char *command), command)
WRAP(FILE *, popen, (const char *command, const char *mode), command, mode)
WRAP(int, pclose, (FILE *stream), stream)
WRAP(int, execv, (const char *path, char *const words[]), path, words)
WRAP(int, execvp, (const char *name, char *const words[]), name, words)
WRAP(pid_t, wait, (int *status), status)
WRAP(pid_t, waitpid, (pid_t pid, int *status, int options), pid, status, options)
WRAP(pid_t, wait3, (int *status, int options, struct rusage *used), status, options, used)
WRAP(int, waitid, (idtype_t kind, id_t id, siginfo_t *info, int options), kind, id, info, options)
