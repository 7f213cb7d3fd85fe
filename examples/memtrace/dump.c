/* dump.c: print a trace from the tool `memtrace` as text.
 *
 *     cc -O2 dump.c -o dump -lzstd
 *     ./dump app.prof.memtrace | less */
#include <inlay/memtrace.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: dump PROFILE.memtrace\n", stderr);
        return 2;
    }
    InlayTrace *trace = inlay_trace_open(argv[1]);
    InlayReference reference;
    while (inlay_trace_next(trace, &reference))
        inlay_trace_print(stdout, &reference);
    const char *error = inlay_trace_error(trace);
    if (error)
        (void)fprintf(stderr, "%s\n", error);
    inlay_trace_close(trace);
    return error || fflush(stdout) != 0 || ferror(stdout);
}
