/* Brings boxes of a source into memory, through a window that slides along it. */
#ifndef CLI_REDUCE_FEED_H
#define CLI_REDUCE_FEED_H

#include "reduce/box.h"
#include "reduce/source.h"

/* In bytes. A small piece stays in the cache between being read and being reduced. */
enum { SMALL_PIECE = 1 << 20, LARGE_PIECE = 16 << 20, LONGEST_DELAY = 32 << 20 };

/* Grows in the arena. */
typedef struct buffer {
    char *bytes;
    int64_t capacity;
} buffer;

bool buffer_reserve(buffer *b, int64_t bytes);

typedef struct feed {
    source *source;
    buffer window;
    int64_t first, end; /* The elements in the window. */

    /* Another column of the same pipe, or NULL. Whatever the first is ahead of the other would
     * stay in memory as whole rows, so their windows move together. */
    struct feed *twin;
} feed;

static inline bool feeds_move_together(const feed *a, const feed *b)
{
    return b && (a == b || a->twin == b);
}

/* Which element of the source stands at each position of a box. */
typedef struct layout {
    int64_t origin, strides[PENTAD_MAX_RANK];
} layout;

/* Has the window hold these elements, as far as they exist. An open-ended source may so end. */
bool feed_hold(feed *f, int64_t first, int64_t count);

/* Reads on in an open-ended source until it ends. Gives false only for a fault. */
bool feed_drain(feed *f);

/* Has the window hold the box in both layouts, if feed_load() would leave it there. */
bool feed_hold_both(feed *f, const layout *a, const layout *b, const box *part);

/*
 * Views a box that is not empty, with one more axis if the source is paired. It lies in the window,
 * until that moves, or if it is scattered in `spare`.
 */
bool feed_load(feed *f, const layout *where, const box *part, buffer *spare, pentad_array *out);

/* Such a view of any memory, with `strides` in elements of the source. */
pentad_array feed_view(const feed *f, const void *data, const box *part, const int64_t *strides);

/* Says that a pipe cannot be read out of order, and gives false. */
bool feed_refuse_going_back(const feed *f);

#endif
