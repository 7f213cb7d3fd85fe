/* Writes ten blocks to /dev/checksum. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int send_block(int device)
{
    unsigned char block[100];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (unsigned char)i;
    return write(device, block, sizeof block) == sizeof block;
}

int main(void)
{
    int device = open("/dev/checksum", O_WRONLY);
    for (int i = 0; i < 10; i++) {
        if (!send_block(device)) {
            perror("/dev/checksum");
            return 1;
        }
    }
    return 0;
}
