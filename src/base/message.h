/* message.h: messages between two of Inlay's own processes, over a stream socket. */
#ifndef INLAY_BASE_MESSAGE_H
#define INLAY_BASE_MESSAGE_H

#include "base/bytes.h"

/* No kind of a caller's may be one of these. */
enum { MESSAGE_NONE_YET, MESSAGE_CLOSED, MESSAGE_FIRST_KIND };

/* The payload is `head` and then `rest`. False if the other side has gone. It is safe in a signal handler. */
bool message_send(int socket, uint32_t kind, Slice head, Slice rest);
/* For a few bytes that can be done without: they are dropped if the socket is full. */
void message_offer(int socket, uint32_t kind, Slice payload);

/* Gives the kind, and replaces what `payload` held. */
uint32_t message_receive(int socket, bool may_wait, Buffer *payload);

#define SLICE_OF(object) ((Slice){(const uint8_t *)&(object), sizeof(object)})

#endif
