/* Reads many of the usual numbers, such as -12.345 and 12, side by side in vectors. */
#ifndef CLI_FORMATS_NUMBER_BATCH_H
#define CLI_FORMATS_NUMBER_BATCH_H

#include "formats/byte_words.h"
#include "formats/text.h"

enum { BATCH_NUMBERS = 256, BATCH_WORDS = 3 };

typedef struct number_batch {
    uint64_t words[BATCH_WORDS][BATCH_NUMBERS]; /* The bytes that end each text, last word first. */
    uint64_t lengths[BATCH_NUMBERS];
    uint8_t firsts[BATCH_NUMBERS];
} number_batch;

/* `text` is a part of `all`, whose other bytes this may look at. */
static inline void number_batch_put(number_batch *batch, int k, table_text text, table_text all)
{
    const char *end = text_end(text);
    if (end - all.start < 8 * (ptrdiff_t)BATCH_WORDS || end == text_end(all)) {
        static const char nothing[8 * BATCH_WORDS + 1];
        end = nothing + sizeof nothing - 1;
        text = (table_text){end, 0};
    }
    for (ptrdiff_t word = 0; word < BATCH_WORDS; word++)
        batch->words[word][k] = word_at(end - 8 * (word + 1));
    batch->lengths[k] = text.length;
    batch->firsts[k] = (uint8_t)text.start[0];
}

/*
 * Gives the first `count` values, correctly rounded, or NaN for a text that it leaves to
 * number_parse(). Says whether it left none.
 */
bool number_batch_read(const number_batch *batch, int count, double *values);

#endif
