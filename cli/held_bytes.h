/* What a rank has written of a file, on its way to the leader, who alone has the file open. */
#ifndef CLI_HELD_BYTES_H
#define CLI_HELD_BYTES_H

#include "memory_file.h"

/* Sends the leader what has been written since the last time. */
bool held_bytes_send(memory_file *held);

/* The leader's side: writes that of each other rank in turn. The caller checks the stream. */
bool held_bytes_receive_all(FILE *stream);

#endif
