// what: copying.c, whose calls then go through stubs that have no names
// build: gcc -O2 -g -fno-inline -D_FORTIFY_SOURCE=2 -static {src} -o {out}
#include "copying.c" // NOLINT(bugprone-suspicious-include)
