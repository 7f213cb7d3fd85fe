/* message.c: each message is its kind and size, and then its payload. */
#include "base/message.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    uint64_t kind, size;
} MessageHeader;

static bool send_pieces(int socket, uint32_t kind, Slice head, Slice rest, int first_flags)
{
    MessageHeader header = {kind, head.size + rest.size};
    struct iovec pieces[] = {{&header, sizeof header}, {(void *)head.data, head.size}, {(void *)rest.data, rest.size}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = COUNT_OF(pieces)};
    for (size_t left = sizeof header + header.size; left; first_flags = 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL | first_flags));
        if (sent < 0)
            return false;
        left -= (size_t)sent;
        for (struct iovec *piece = pieces; sent; piece++) {
            size_t used = (size_t)sent < piece->iov_len ? (size_t)sent : piece->iov_len;
            *piece = (struct iovec){(char *)piece->iov_base + used, piece->iov_len - used};
            sent -= (ssize_t)used;
        }
    }
    return true;
}

bool message_send(int socket, uint32_t kind, Slice head, Slice rest)
{
    return send_pieces(socket, kind, head, rest, 0);
}

void message_offer(int socket, uint32_t kind, Slice payload)
{
    send_pieces(socket, kind, payload, (Slice){0}, MSG_DONTWAIT);
}

static bool receive_all(int socket, uint8_t *to, size_t size)
{
    for (ssize_t got; size; to += got, size -= (size_t)got)
        if ((got = TEMP_FAILURE_RETRY(recv(socket, to, size, MSG_WAITALL))) <= 0)
            return false;
    return true;
}

uint32_t message_receive(int socket, bool may_wait, Buffer *payload)
{
    MessageHeader header;
    ssize_t got = TEMP_FAILURE_RETRY(recv(socket, &header, sizeof header, may_wait ? 0 : MSG_DONTWAIT));
    payload->size = 0;
    if (got < 0 && errno == EAGAIN)
        return MESSAGE_NONE_YET;
    bool is_whole = got > 0 && receive_all(socket, (uint8_t *)&header + got, sizeof header - (size_t)got) &&
                    receive_all(socket, put_space(payload, header.size), header.size);
    return is_whole ? (uint32_t)header.kind : MESSAGE_CLOSED;
}
