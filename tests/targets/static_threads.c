// what: the same threads in a static program, whose own code sets the thread pointer and calls clone (count varies)
// build: gcc -O2 -static -pthread {src} -o {out}
#include "threads.c" // NOLINT(bugprone-suspicious-include)
