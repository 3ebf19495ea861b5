/* What a rank has written of a file, on its way to the leader, who alone has the file open. */
#ifndef CLI_HELD_BYTES_H
#define CLI_HELD_BYTES_H

#include <stdbool.h>
#include <stdio.h>

/* It is the arena's. */
typedef struct held_bytes held_bytes;

held_bytes *held_bytes_create(void);
FILE *held_bytes_stream(const held_bytes *held);

/* Sends the leader what has been written since the last time. */
bool held_bytes_send(held_bytes *held);

/* The leader's side: writes that of each other rank in turn. The caller checks the stream. */
bool held_bytes_receive_all(FILE *stream);

#endif
