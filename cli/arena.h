/*
 * The command's memory. Everything is released when the command ends, or back to a mark, so a
 * command needs no clean-up code. Failures are reported here and give NULL or false.
 */
#ifndef CLI_ARENA_H
#define CLI_ARENA_H

#include <pentad/core.h>
#include <stdarg.h>

/* Zeroed, and refused if the machine could never hold it. No items still gives an address. */
void *cli_alloc(int64_t count, size_t size);

/* Resizes a block of cli_alloc(), or makes one from NULL. The added part is not zeroed. */
void *cli_resize(void *block, int64_t count, size_t size);

/* Releases a block of cli_alloc() early. */
void cli_free(void *block);

/* Zeroes it, and gives its whole pages back until they are written again. */
void cli_forget(void *block);

/* Never NULL: if memory runs out, the command ends there, with its one line and no partial file. */
const char *cli_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *cli_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));

/* From here on, the same holds for Jansson's values. */
void cli_watch_json_memory(void);

/* A contiguous, zeroed host array. */
bool cli_array(pentad_type type, int rank, const int64_t *shape, pentad_array *out);

/* The host array as contiguous `type`: itself if it is so already, else a copy. `out` may be it. */
bool cli_array_as(const pentad_array *array, pentad_type type, pentad_array *out);

/* "(3, 4)", for messages. */
const char *cli_shape_text(const pentad_array *array);

/* The list with one more item, after the separator unless it is the first. */
const char *cli_joined(const char *list, const char *separator, const char *item);

/* "1 frame" or "3 frames". */
const char *cli_counted(int64_t count, const char *noun);

/* Has `release(object)` called with the rest, newest first; at once if this fails. */
bool cli_defer(void (*release)(void *object), void *object);

typedef uint64_t cli_arena_mark;
cli_arena_mark cli_mark(void);
void cli_release_to(cli_arena_mark mark);

/* Releases what was made between two marks, and keeps what is newer. */
void cli_release_between(cli_arena_mark first, cli_arena_mark end);

#endif
