/* A library for the tests of linking. Its thread-local array is too large for the loader's static reserve. */
int triple(int n);

_Thread_local char scratch[100000];

int triple(int n)
{
    scratch[n % 100] = 1;
    return n > 1 ? 3 * n : n + n + n;
}
