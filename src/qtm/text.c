/* Ids as text. */
#include "qtm/spellings.h"

enum { NATIVE_DIGITS = 16, NO_DIGIT = 99 };

static bool is_id_of_some_level(int64_t id, pentad_qtm_ids ids)
{
    if (ids == PENTAD_QTM_IDS_ROW_MAJOR)
        return id >= 0 && id < qtm_cell_count(PENTAD_QTM_MAX_LEVEL);
    return pentad_qtm_cell_is_valid(id, PENTAD_QTM_ANY_LEVEL, ids);
}

/* The last `count` digits. */
static size_t write_digits(uint64_t value, unsigned base, size_t count, char *text)
{
    for (size_t k = count; k > 0; k--, value /= base)
        text[k - 1] = "0123456789abcdef"[value % base];
    return count;
}

static size_t write_id(uint64_t id, pentad_qtm_ids ids, char *text)
{
    if (ids == PENTAD_QTM_IDS_NATIVE) {
        text[0] = '0';
        text[1] = 'x';
        return 2 + write_digits(id, 16, NATIVE_DIGITS, text + 2);
    }
    if (ids == PENTAD_QTM_IDS_DUTTON || ids == PENTAD_QTM_IDS_VGRID) {
        const int level = (int)pentad_max(level_of_address(id, ids), 0);
        text[0] = (char)('1' + (id >> 2 * level) - 8);
        return 1 + write_digits(id, 4, (size_t)level, text + 1);
    }
    size_t count = 1;
    for (uint64_t rest = id; rest >= 10; rest /= 10) count++;
    return write_digits(id, 10, count, text);
}

size_t pentad_qtm_cell_to_text(int64_t id, pentad_qtm_ids ids, char text[PENTAD_QTM_TEXT_SIZE])
{
    if (!text) return 0;
    const size_t length = is_id_of_some_level(id, ids) ? write_id((uint64_t)id, ids, text) : 0;
    text[length] = '\0';
    return length;
}

static int digit_value(char c)
{
    if (c >= '0' && c <= '9') return c - '0';
    if (c >= 'a' && c <= 'f') return c - 'a' + 10;
    return c >= 'A' && c <= 'F' ? c - 'A' + 10 : NO_DIGIT;
}

/* Appends digits to `value`. Gives -1 for another character, or on overflow. */
static int64_t read_digits(int64_t value, int base, const char *text, size_t length)
{
    for (size_t k = 0; k < length; k++) {
        const int digit = digit_value(text[k]);
        if (digit >= base || value > (INT64_MAX - digit) / base) return -1;
        value = value * base + digit;
    }
    return value;
}

/* `length` is not 0. */
static int64_t read_text(const char *text, size_t length, pentad_qtm_ids ids)
{
    if (ids == PENTAD_QTM_IDS_NATIVE) {
        const size_t prefix = length > 2 && text[0] == '0' && (text[1] | ' ') == 'x' ? 2 : 0;
        return length - prefix == NATIVE_DIGITS ? read_digits(0, 16, text + prefix, NATIVE_DIGITS)
                                                : -1;
    }
    if (ids == PENTAD_QTM_IDS_DUTTON || ids == PENTAD_QTM_IDS_VGRID)
        return text[0] >= '1' && text[0] <= '8'
                   ? read_digits(8 + text[0] - '1', 4, text + 1, length - 1)
                   : -1;
    if (ids == PENTAD_QTM_IDS_HTM && (text[0] == 'N' || text[0] == 'S'))
        return read_digits(text[0] == 'N' ? 3 : 2, 4, text + 1, length - 1);
    return read_digits(0, 10, text, length);
}

int64_t pentad_qtm_cell_from_text(const char *text, size_t length, pentad_qtm_ids ids)
{
    const int64_t id = text && length > 0 ? read_text(text, length, ids) : -1;
    return is_id_of_some_level(id, ids) ? id : qtm_no_cell(ids);
}
