/* scope.c: tell the user's code from the system's by where it lies.
 *
 * A run takes in the loader, libc and the shell, and a program takes in system headers and static libraries. With their
 * debug packages installed these have lines too, and would swamp the program's. */
#include "report/source/scope.h"
#include "report/filter.h"

#include <fnmatch.h>

static const char *const system_paths[] = {
    "/bin/*",
    "/sbin/*",
    "/lib/*",
    "/lib64/*",
    "/usr/bin/*",
    "/usr/sbin/*",
    "/usr/lib/*",
    "/usr/lib64/*",
    "/usr/libexec/*",
    "/usr/include/*",
    "/usr/share/*",
    "/usr/local/include/*",
    "/usr/local/go/*",
    "\\[*]",
    /* The sources of compilers' and libc's static parts are named as they were where those were built. */
    "*/libgcc/*",
    "*/libstdc++-v3/*",
    "*/sysdeps/*",
    "/rustc/*",
    "/usr/src/rustc-*",
    "/cargo/registry/*",
    "*<*>",
};

bool is_of_system(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(system_paths); i++)
        if (fnmatch(system_paths[i], path, 0) == 0)
            return true;
    return false;
}

bool file_is_in_scope(const ReportRequest *request, const ModuleMap *map, const char *path)
{
    if (request->files.count)
        return path_passes(&request->files, path);
    /* A module of the system is in scope only on purpose, and then all but the headers that it borrows are its own. */
    return is_of_system(map->path) ? fnmatch("/usr/include/*", path, 0) != 0 : !is_of_system(path);
}

bool region_is_in_scope(const Report *report, const ModuleMap *map, const MapRegion *region)
{
    return !report->request->functions.count ||
           function_passes_by_name(report, function_of_region(report, map, region));
}

bool has_wanted_file(const ReportRequest *request, const ModuleMap *map)
{
    VEC_EACH (path, map->files)
        if (path_passes(&request->files, *path))
            return true;
    return !request->files.count;
}

/* From the narrowest to the widest. */
typedef enum { OWN_MODULES, PROGRAMS, ALL_MODULES } Circle;

static bool is_within(Circle circle, const char *path)
{
    bool is_program = *path == '/' && !strstr(basename(path), ".so");
    return circle == ALL_MODULES || (circle == PROGRAMS ? is_program : !is_of_system(path));
}

ModuleList modules_in_scope(Arena *arena, const Report *report)
{
    const ReportRequest *request = report->request;
    Circle widest = request->modules.count || request->files.count ? ALL_MODULES : PROGRAMS;
    ModuleList modules = {0};
    for (Circle circle = request->modules.count ? ALL_MODULES : OWN_MODULES; circle <= widest && !modules.count;
         circle++) {
        VEC_EACH (module, report->counts.modules) {
            const ModuleMap *map = &module->module->map;
            if (module->is_counted && !is_generated(map) && is_within(circle, map->path) &&
                path_passes(&request->modules, map->path) && has_wanted_file(request, map))
                VEC_PUSH(arena, modules, module);
        }
    }
    return modules;
}
