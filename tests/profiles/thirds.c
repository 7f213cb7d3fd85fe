/* The program of the stored profiles from `inlay cc`. The tests know the numbers of its lines. */
static int is_third(int number)
{
    if (number % 3 == 0)
        return 1;
    return 0;
}

int main(void)
{
    int thirds = 0;
    for (int i = 0; i < 300; i++)
        thirds += is_third(i);
    return thirds != 100;
}
