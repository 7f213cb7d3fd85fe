// what: as many children as its argument says, one after another, each calling step 5 times; every tenth after an exec
// build: gcc -O2 {src} -o {out}
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv)
{
    if (argc == 1) {
        call_step(5);
        return 0;
    }
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        pid_t child = fork();
        if (child == 0) {
            CHECK(left % 10 || execl(argv[0], argv[0], (char *)NULL) == 0);
            call_step(5);
            _exit(0);
        }
        int status;
        CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    }
    return 0;
}
