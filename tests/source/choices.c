/* Functions whose paths can be counted by arithmetic. */
#include <stdio.h>

static volatile int sum;

static void fizz_buzz(int n)
{
    if (n % 3 == 0)
        sum += 3;
    if (n % 5 == 0)
        sum += 5;
}

/* The edges alone cannot show that its two tests always agree. */
static void together(int n)
{
    if (n % 4 == 0)
        sum++;
    fizz_buzz(n);
    if (n % 4 == 0)
        sum--;
}

#define BIT(i) sum = n >> (i)&1 ? sum + 1 : sum - 1;
#define TEN(i) BIT(i) BIT(i + 1) BIT(i + 2) BIT(i + 3) BIT(i + 4) BIT(i + 5) BIT(i + 6) BIT(i + 7) BIT(i + 8) BIT(i + 9)

static void bits(unsigned long long n)
{
    TEN(0) TEN(10) TEN(20) TEN(30)
}

int main(void)
{
    for (int n = 0; n < 3000; n++) {
        together(n);
        bits((unsigned long long)n * 0x9e3779b97f4a7c15);
    }
    printf("%d\n", sum);
    return 0;
}
