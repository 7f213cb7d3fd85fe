/* source_results.h: the results of a program that `inlay cc` built, from what its runtime left in the profile. */
#ifndef INLAY_PROFILE_SOURCE_RESULTS_H
#define INLAY_PROFILE_SOURCE_RESULTS_H

#include "profile/profile.h"
#include "profile/results.h"

bool is_from_source(const ModuleMap *map);
bool run_is_from_source(const Profile *profile, const ProfileRun *run);
/* Into empty results, with the file's own numbers. False if the chunks are damaged. */
bool read_source_results(const Profile *profile, const ProfileRun *run, Results *results);

#endif
