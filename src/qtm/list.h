/* Host arrays that grow. A failure sticks in the call, and leaves the list as it was. */
#ifndef PENTAD_QTM_LIST_H
#define PENTAD_QTM_LIST_H

#include "core/call.h"

/* All zeros is an empty list. */
typedef struct qtm_list {
    pentad_buffer buffer;
    int64_t count;
} qtm_list;

/* Adds `count` items with undefined contents. Gives the first, or NULL once the call has failed. */
void *pentad_qtm_list_extend(pentad_call *call, qtm_list *list, int64_t count, size_t size);

void pentad_qtm_list_release(pentad_context *ctx, qtm_list *list);

/* The most bytes in one list. A few lists are alive at once, and growing copies one. */
size_t pentad_qtm_list_limit(void);

#define LIST_ITEMS(Type, list) ((Type *)(list)->buffer.data)

/* The arguments initialise the item, and do not read the list. */
#define LIST_PUSH(call, Type, list, ...)                                                           \
    do {                                                                                           \
        void *const pushed = pentad_qtm_list_extend(call, list, 1, sizeof(Type));                  \
        if (pushed) *(Type *)pushed = (Type){__VA_ARGS__};                                         \
    } while (0)

static inline void swap_lists(qtm_list *a, qtm_list *b)
{
    const qtm_list kept = *a;
    *a = *b;
    *b = kept;
}

/* For a long loop that counts its steps: now and then, lets the caller cancel. */
static inline void report_now_and_then(pentad_call *call, int64_t *steps, double fraction)
{
    if (++*steps % (1 << 16) == 0 && call->status == PENTAD_OK)
        call->status = pentad_report_progress(call->ctx, fraction);
}

/* They are in the call's memory. */
void pentad_qtm_sort_words(pentad_call *call, uint64_t *words, int64_t count);

#endif
