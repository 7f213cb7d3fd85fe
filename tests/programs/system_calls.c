// what: four threads that each read, write and fail a known number of times
// build: gcc -O2 -static -pthread {src} -o {out}
#include <fcntl.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../cases/case.h"

enum { THREADS = 4, NO_SUCH_CALL = 9999 };

static void *work(void *unused)
{
    char bytes[100];
    int file = open("/dev/zero", O_RDWR);
    for (int i = 0; i < 50; i++) {
        CHECK(read(file, bytes, 100) == 100 && write(file, bytes, 30) == 30);
        CHECK(writev(file, (struct iovec[]){{bytes, 5}, {bytes, 6}}, 2) == 11);
    }
    CHECK(close(file) == 0 && read(-1, bytes, 100) < 0 && syscall(NO_SUCH_CALL) < 0);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return 0;
}
