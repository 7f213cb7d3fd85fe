// what: moves known numbers of bytes by the calls that differ from target to target, and fails to close once
// build: gcc -O2 -static {src} -o {out}
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../cases/case.h"

int main(void)
{
    static char bytes[100];
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    CHECK(send(ends[0], bytes, 7, 0) == 7 && recv(ends[1], bytes, 100, 0) == 7);
    CHECK(sendto(ends[0], bytes, 11, 0, NULL, 0) == 11 && recvfrom(ends[1], bytes, 100, 0, NULL, NULL) == 11);

    struct iovec parts[] = {{bytes, 13}, {bytes, 17}};
    struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = &parts[0], .msg_iovlen = 1}},
                                 {.msg_hdr = {.msg_iov = &parts[1], .msg_iovlen = 1}}};
    CHECK(sendmmsg(ends[0], messages, 2, 0) == 2 && recvmmsg(ends[1], messages, 2, 0, NULL) == 2);

    CHECK(sendfile(open("/dev/null", O_WRONLY), open("sockets", O_RDONLY), NULL, 19) == 19);
    CHECK(close(-1) < 0 && getuid() == geteuid());
    return 0;
}
