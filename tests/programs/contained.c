/* Runs a command under a container's rules: other processes' memory is closed to it. It is killed
 * if it opens a network socket, which it would need to listen or to resolve a name. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define UNLESS_EQUAL(value, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0), BPF_STMT(BPF_RET | BPF_K, action)

int main(int argc, char **argv) {
    struct sock_filter rules[] = {
        LOAD(nr),
        IF_EQUAL(SYS_process_vm_readv, SECCOMP_RET_ERRNO | EPERM),
        IF_EQUAL(SYS_process_vm_writev, SECCOMP_RET_ERRNO | EPERM),
        IF_EQUAL(SYS_sched_setaffinity, SECCOMP_RET_ERRNO | EPERM),
        UNLESS_EQUAL(SYS_socket, SECCOMP_RET_ALLOW),
        LOAD(args[0]),
        IF_EQUAL(AF_UNIX, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(argc > 1);
    CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
    CHECK_EQ(execvp(argv[1], argv + 1), 0);
}
