// what: marks its lines with the number of times that they run
// build: gcc -O0 -g {src} -o {out}

static int triple(int x)
{
    return 3 * x; // runs 4
}

int main(int argc, char **argv)
{
    (void)argv;
    int sum = 0; // runs 1
    for (int row = 0; row < 10; row++) {
        sum += row; // runs 10
        if (row % 3 == 0)
            sum += triple(row); // runs 4
        else
            sum--; // runs 6
        for (int column = 0; column < row; column++)
            sum += column; // runs 45
    }
    if (argc > 1)
        sum = 0; // runs 0
    return sum == 213 ? 0 : 1;
}
