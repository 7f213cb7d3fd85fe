/* simpoint.c: `inlay simpoint`. */
#include "cli/cli.h"
#include "model/phases.h"
#include "report/gather.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_MOST_PHASES = 30, OUTPUT_MODE = 0666, GO_ON = -1 };

typedef struct {
    Arena arena;
    PhaseRequest phases;
    const char *input, *vectors, *output; /* the last without its endings */
} Request;

static int print_help(void)
{
    printf("usage: inlay simpoint PROFILE [OPTION...]\n\n"
           "Group the intervals of a run with '-t bbv' into phases, and choose one to stand for each. PROFILE can\n"
           "also be a .bb file. The choice goes to PROFILE.simpoints and PROFILE.weights, in SimPoint's formats.\n\n"
           "      --max-k N      choose at most N intervals (default: %d)\n"
           "  -k N               choose N, if that many differ\n"
           "      --seed N       for the projection and the clustering (default: 1)\n"
           "  -o, --output NAME  write NAME.simpoints and NAME.weights\n\n"
           "Example:\n"
           "  inlay run -t bbv -o app.prof -- ./app\n"
           "  inlay simpoint app.prof\n"
           "  inlay run -t cache,points=app.prof.simpoints,warmup=1e7 -o cache.prof -- ./app\n",
           USUAL_MOST_PHASES);
    return STATUS_OK;
}

static int read_number(const char *option, uint32_t least, uint32_t most, uint32_t *number)
{
    char *end;
    unsigned long long value = strtoull(optarg, &end, 10);
    *number = (uint32_t)value;
    if (isdigit((unsigned char)*optarg) && !*end && value >= least && value <= most)
        return GO_ON;
    return report_usage("simpoint", "%s needs a whole number from %u to %u, not '%s'", option, least, most, optarg);
}

static int apply_option(int code, char **argv, Request *request)
{
    switch (code) {
    case 'k':
    case 'm':
        request->phases.is_exact = code == 'k';
        return read_number(code == 'k' ? "-k" : "--max-k", 1, MOST_PHASES, &request->phases.most_phases);
    case 's':
        return read_number("--seed", 0, UINT32_MAX, &request->phases.seed);
    case 'o':
        request->output = optarg;
        return GO_ON;
    case 'h':
        return print_help();
    default:
        return report_bad_option(argv, code);
    }
}

/* A rewritten program's vectors are written when its tool's results run. */
static bool prepare_vectors(const char *path, Error *err)
{
    Profile profile = {.detail = DETAIL_REGIONS};
    Results results = {.arena = &profile.arena};
    bool sound = gather_file(&profile, path, NULL, &results, err);
    bool has_vectors = false;
    VEC_EACH (table, results.tables)
        has_vectors |= strcmp((*table)->name, "block_id") == 0;
    profile_free(&profile);
    return sound && (has_vectors || fail(err, "%s: has no basic-block vectors; run the program with '-t bbv'", path));
}

/* Settles which file has the vectors, and where the outputs go. */
static bool find_files(Request *request, Error *err)
{
    MappedFile file;
    if (!file_map(request->input, &file, err))
        return false;
    size_t magic_size = strlen(PROFILE_MAGIC);
    bool is_profile = file.bytes.size >= magic_size && memcmp(file.bytes.data, PROFILE_MAGIC, magic_size) == 0;
    file_unmap(&file);
    request->vectors = is_profile ? arena_printf(&request->arena, "%s.bb", request->input) : request->input;
    const char *dot = strrchr(request->vectors, '.');
    size_t length = dot && strcmp(dot, ".bb") == 0 ? (size_t)(dot - request->vectors) : strlen(request->vectors);
    if (!request->output)
        request->output = arena_printf(&request->arena, "%.*s", (int)length, request->vectors);
    return !is_profile || prepare_vectors(request->input, err);
}

static bool read_intervals(Request *request, Intervals *intervals, Error *err)
{
    MappedFile file;
    if (!file_map(request->vectors, &file, err))
        return false;
    bool sound = vectors_read(&request->arena, request->vectors, file.bytes, request->phases.seed, intervals, err);
    file_unmap(&file);
    return sound;
}

static bool open_output(Request *request, const char *ending, OutputFile *file, Error *err)
{
    const char *path = arena_printf(&request->arena, "%s%s", request->output, ending);
    if (file_is_same(path, request->input) || file_is_same(path, request->vectors))
        return fail(err, "%s: is an input, and inputs are never changed; choose another output", path);
    return output_open(file, path, OUTPUT_MODE, err);
}

/* Neither file is replaced until both are written. */
static bool write_phases(Request *request, RunPhases phases, Error *err)
{
    OutputFile points = {0}, weights = {0};
    bool sound = open_output(request, ".simpoints", &points, err) && open_output(request, ".weights", &weights, err);
    for (size_t i = 0; sound && i < phases.count; i++) {
        (void)fprintf(points.stream, "%" PRIu64 " %zu\n", phases.items[i].interval, i);
        (void)fprintf(weights.stream, "%.9g %zu\n", phases.items[i].weight, i);
    }
    sound = sound && output_flush(&weights, err) && output_commit(&points, err) && output_commit(&weights, err);
    output_discard(&points);
    output_discard(&weights);
    return sound;
}

static bool choose_points(Request *request, Error *err)
{
    Intervals intervals = {0};
    if (!find_files(request, err) || !read_intervals(request, &intervals, err))
        return false;
    RunPhases phases = find_phases(&request->arena, intervals, request->phases);
    if (!write_phases(request, phases, err))
        return false;
    printf("cluster  interval   weight  intervals\n");
    VEC_EACH (phase, phases)
        printf("%7td %9" PRIu64 " %7.2f%% %10zu\n", phase - phases.items, phase->interval, 100 * phase->weight,
               phase->size);
    printf("\nChose %zu of %zu intervals, in %s.simpoints and %s.weights.\n", phases.count, intervals.count,
           request->output, request->output);
    return true;
}

int command_simpoint(int argc, char **argv)
{
    static const struct option options[] = {
        {"max-k", required_argument, NULL, 'm'},
        {"seed", required_argument, NULL, 's'},
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    Request request = {.phases = {.most_phases = USUAL_MOST_PHASES, .seed = 1}};
    for (int code, status; (code = getopt_long(argc, argv, ":k:o:h", options, NULL)) != -1;)
        if ((status = apply_option(code, argv, &request)) != GO_ON)
            return status;
    if (optind + 1 != argc)
        return report_usage(argv[0], "name one profile or .bb file");
    request.input = argv[optind];
    Error err;
    bool done = choose_points(&request, &err);
    arena_free(&request.arena);
    return done ? STATUS_OK : report_failure(&err);
}
