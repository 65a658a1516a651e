// sandbox KIND: writes 100 bytes to payload.dat, restricts itself, then writes 20 more there and
// some to a pipe that it has not used before.
//   strict     seccomp's strict mode, which on x86 also makes the timestamp counter fault
//   allowlist  a filter that kills for any call that this program does not make itself
//   exec       a filter that kills for shmat, then `sandbox child`, which writes the 20 bytes
//   getcpu     a filter that kills for getcpu, which only a trace needs
//   denylist   a filter that kills only for mount
//   refused    a filter that the kernel does not accept
// sandbox around PROGRAM...: a filter that kills for recvmsg, then the program.
#include "common.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#define LOAD_CALL BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), RETURN(action)
#define INSTALL(...) install((struct sock_filter[]){__VA_ARGS__}, \
        sizeof((struct sock_filter[]){__VA_ARGS__}) / sizeof(struct sock_filter))

static int install(struct sock_filter *filter, unsigned short length) {
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    // The way of libseccomp; strict mode takes the other.
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){length, filter});
}

int main(int argc, char **argv) {
    if (is(argv[1], "around")) {
        MUST(INSTALL(LOAD_CALL, ON(recvmsg, KILL_PROCESS), RETURN(ALLOW)) == 0);
        MUST(execv(argv[2], argv + 2) == 0);
    }
    if (is(argv[1], "child")) return append_payload(20), puts("done") < 0;
    int fd = create("payload.dat"), ends[2];
    MUST(pipe(ends) == 0);
    put(fd, 100);

    if (is(argv[1], "strict")) {
        MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    } else if (is(argv[1], "allowlist")) {
        MUST(INSTALL(LOAD_CALL, ON(write, ALLOW), ON(close, ALLOW), ON(exit_group, ALLOW),
                     RETURN(KILL_PROCESS)) == 0);
    } else if (is(argv[1], "exec")) {
        MUST(INSTALL(LOAD_CALL, ON(shmat, KILL_PROCESS), RETURN(ALLOW)) == 0);
        MUST(execl(argv[0], argv[0], "child", NULL) == 0);
    } else if (is(argv[1], "getcpu")) {
        MUST(INSTALL(LOAD_CALL, ON(getcpu, KILL_PROCESS), RETURN(ALLOW)) == 0);
        // Enough events to need a new buffer.
        for (int i = 0; i < 20000; i++) MUST(lseek(fd, 0, SEEK_CUR) == 100);
    } else if (is(argv[1], "denylist")) {
        MUST(INSTALL(LOAD_CALL, ON(mount, KILL_PROCESS), RETURN(ALLOW)) == 0);
    } else {
        MUST(INSTALL(LOAD_CALL) == -1 && errno == EINVAL);
    }

    put(fd, 20);
    put(ends[1], 5);
    MUST(write(1, "done\n", 5) == 5);
    // Strict mode allows only the exit of a thread.
    if (is(argv[1], "strict")) syscall(SYS_exit, 0);
    close(fd);
    return 0;
}
