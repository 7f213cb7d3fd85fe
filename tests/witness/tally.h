/* tally.h: the file in which a witness counts instructions. witness.py reads it.
 *
 * The file is mapped and shared, so the counts survive however the program ends. An instruction is named by the
 * file that it was mapped from and its offset there, so the counts do not depend on load addresses. */
#ifndef INLAY_TESTS_TALLY_H
#define INLAY_TESTS_TALLY_H

#include <stdint.h>
#include <sys/types.h>

/* Like all the rest, this ends the process with a message if it fails. */
void tally_create(const char *path);

/* A new counter for the instruction that is now at `address` in process `pid`. Counters of one instruction add up. */
uint64_t *tally_add_counter(pid_t pid, uint64_t address);

/* The same for a machine that has no files. Its path is empty. */
uint64_t *tally_add_plain_counter(uint64_t address);

/* To be called whenever the process may have changed its mappings. */
void tally_forget_mappings(void);

/* For the child of a fork: its counts go nowhere. */
void tally_detach(void);

_Noreturn void witness_fail(const char *what);

#endif
