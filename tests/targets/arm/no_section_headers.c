// what: no section header table, so only their looks tell code from the strings and tables in its segment
// build: gcc -O2 -s {src} -o {out} && dd if=/dev/zero of={out} bs=1 seek=32 count=4 conv=notrunc status=none && dd if=/dev/zero of={out} bs=1 seek=46 count=6 conv=notrunc status=none
#include "../../cases/no_section_headers.c" // NOLINT(bugprone-suspicious-include)
