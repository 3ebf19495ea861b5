#include "held_bytes.h"

#include "team.h"

/* So the leader needs little memory, and writes from its cache. */
enum { MESSAGE_BYTES = 1 << 19 };

static size_t message_size(size_t left)
{
    return left < MESSAGE_BYTES ? left : MESSAGE_BYTES;
}

bool held_bytes_send(memory_file *held)
{
    fflush(memory_file_stream(held));
    if (!memory_file_check(held)) return false;
    const input_file all = memory_file_contents(held, "");
    const size_t size = all.size;
    memory_file_clear(held);
    bool ok = team_send(0, &size, sizeof size);
    for (size_t at = 0; ok && at < size; at += MESSAGE_BYTES)
        ok = team_send(0, all.bytes + at, message_size(size - at));
    return ok;
}

bool held_bytes_receive_all(FILE *stream)
{
    static char message[MESSAGE_BYTES];
    for (int rank = 1; rank < team_size(); rank++) {
        size_t size;
        if (!team_receive(rank, &size, sizeof size)) return false;
        for (size_t at = 0; at < size; at += MESSAGE_BYTES) {
            if (!team_receive(rank, message, message_size(size - at))) return false;
            fwrite(message, 1, message_size(size - at), stream);
        }
    }
    return true;
}
