// what: load-locked pairs, with a way out between the load and the store
// build: gcc -O2 {src} -o {out}
#include "../aarch64/exclusive.c"
