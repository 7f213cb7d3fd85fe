// what: dividing.c, with the helpers that divide in the program itself
// build: gcc -O2 -static {src} -o {out}
#include "dividing.c" // NOLINT(bugprone-suspicious-include)
