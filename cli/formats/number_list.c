#include "formats/number_list.h"

#include "formats/number_reader.h"
#include "formats/text.h"

static bool is_space(char c)
{
    return ascii_is_blank(c) || ascii_is_line_end(c);
}

table_text list_next_word(table_text *rest)
{
    const char *start = rest->start, *end = text_end(*rest);
    while (start < end && is_space(*start)) start++;
    const char *at = start;
    while (at < end && !is_space(*at)) at++;
    *rest = text_between(at, end);
    return text_between(start, at);
}

int64_t list_count_words(table_text text)
{
    int64_t count = 0;
    while (list_next_word(&text).length) count++;
    return count;
}

table_text list_read_numbers(table_text text, double *values)
{
    for (table_text rest = text;;) {
        const table_text word = list_next_word(&rest);
        parsed_number number;
        if (!word.length || !number_parse_within(word, &text, &number) || number.overflowed)
            return word;
        *values++ = number.value;
    }
}
