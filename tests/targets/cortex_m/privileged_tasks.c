// what: tasks that preempt each other and keep their privileges, so that probes run in them (count varies)
// build: gcc -O2 {src} -o {out}
#define TASK_CONTROL "0"
#define CALLS 2000
#include "tasks.c"
