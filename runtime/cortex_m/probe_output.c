/* probe_output.c: send out full buffers of records, and what probes print. There is no memory to code records with. */
#include "runtime/probe/probe.h"

void inlay_empty_buffer(void)
{
    ProbeThread *thread = this_thread();
    uint32_t size = thread->cursor - thread->buffer;
    if (size && !thread->discards) {
        RecordsHeader head = {{DUMP_MAGIC, the_descriptor()->identity, PACKET_RECORDS, sizeof head + size},
                              .number = thread->produced,
                              .checksum = thread->produced};
        for (const uint32_t *word = (const uint32_t *)thread->buffer; (uintptr_t)word < thread->cursor; word++)
            head.checksum = add_to_checksum(head.checksum, *word);
        the_state()->sending = SENDING_FOR_PROBES;
        send_out(the_descriptor(), &head, sizeof head);
        send_out(the_descriptor(), (const void *)thread->buffer, size);
        the_state()->sending = 0;
        thread->produced++;
    }
    thread->cursor = thread->buffer;
}

void inlay_keep_records(bool keeps)
{
    if (keeps == !this_thread()->discards)
        return;
    inlay_empty_buffer();
    this_thread()->discards = !keeps;
}

void inlay_write_text(const Text *text)
{
    the_state()->sending = SENDING_FOR_PROBES;
    send_to(the_descriptor(), &this_private()->console, true, text->bytes, text->length);
    the_state()->sending = 0;
}
