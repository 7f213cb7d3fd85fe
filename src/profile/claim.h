/* claim.h: take a name for a new profile, and keep the profile that had it until the new one is known to be whole. */
#ifndef INLAY_PROFILE_CLAIM_H
#define INLAY_PROFILE_CLAIM_H

#include "abi/profile.h"
#include "base/arena.h"
#include "base/error.h"

typedef struct {
    Arena *arena;
    int descriptor;      /* of the new file: empty, locked, and readable by its owner alone */
    const char *path;    /* where it is; NULL if it is only in memory */
    const char *earlier; /* where the earlier profile is kept, or NULL */
    bool was_there;      /* the new file is an empty one that the user made */
} Claim;

/* For the null device, the file is one in memory. */
bool claim_take(Claim *claim, Arena *arena, const char *path, Error *err);

/* One of these three ends the claim. None closes the descriptor. */
void claim_drop_earlier(Claim *claim);
void claim_drop_new(Claim *claim);
/* Gives the name back to the earlier profile, and updates `path` and `earlier` to say where the two are now. */
void claim_keep_both(Claim *claim);

typedef enum { HOLDS_NOTHING, HOLDS_FINISHED_PROFILE, HOLDS_RUNNING_PROFILE, HOLDS_OTHER } Holding;

/* What has this name now; an empty file is nothing. The header is all zero unless it is a profile. */
Holding claim_inspect(const char *path, ProfileHeader *header);
/* For another way of writing a profile: false unless the name holds nothing, or a finished profile. */
bool claim_may_replace(const char *path, Error *err);

#endif
