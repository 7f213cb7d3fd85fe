// what: a filter forbids fstatfs, and the program seeks backwards in a file of /proc, as shells and stdio do
// build: gcc -O2 {src} -o {out}
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../cases/case.h"

int main(void)
{
    char bytes[8];
    int file = open("/proc/version", O_RDONLY);
    CHECK(read(file, bytes, sizeof bytes) == sizeof bytes);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fstatfs, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    CHECK(lseek(file, -3, SEEK_CUR) == sizeof bytes - 3);
    CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
    return 0;
}
