/* apart.h: the results part runs in a process of its own, so that whatever it does, Inlay can still say what happened.
 */
#ifndef INLAY_TOOL_APART_H
#define INLAY_TOOL_APART_H

#include "base/error.h"
#include "base/message.h"

/* That process's last message. */
enum { OUTCOME_RESULTS = MESSAGE_FIRST_KIND, OUTCOME_FAILURE, AFTER_OUTCOMES };

/* In the new process. From now on a crash or a call of `exit` becomes an OUTCOME_FAILURE on the socket. */
void apart_begin(int socket);
/* Says which member of which tool is about to run, for that message. */
void apart_enter(const char *tool, const char *member);
_Noreturn void apart_succeed(Slice results);
_Noreturn void apart_fail(const Error *err);

/* In any process: runs a tool's `configure` or its first part. A crash or a call of `exit` fails the tool. */
void apart_attempt(void (*work)(void *), void *argument);
/* Leaves that attempt, once the tool has failed. */
_Noreturn void apart_give_up(void);

/* In the other process: false, with the reason, unless the message holds results. */
bool apart_outcome(uint32_t kind, Slice payload, Error *err);

#endif
