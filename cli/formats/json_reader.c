#include "formats/json_reader.h"

#include <inttypes.h>
#include <limits.h>

#include "arena.h"
#include "error.h"
#include "formats/table_record.h"

enum { RECORD_SEPARATOR = 0x1e };

static const char *skip_gap(const char *at, const char *end)
{
    while (at < end && (ascii_is_blank(*at) || ascii_is_line_end(*at) || *at == RECORD_SEPARATOR))
        at++;
    return at;
}

char json_first_character(const input_file *file)
{
    const table_text text = {(const char *)file->bytes, file->size};
    const bool is_utf16 = text_is_utf16(text);
    const char *at = text.start, *end = text_end(text);
    if (text_starts_with(text, "\xef\xbb\xbf")) at += 3;
    if (is_utf16 && (uint8_t)*at >= 0xfe) at += 2;
    for (at = skip_gap(at, end); is_utf16 && at < end && !*at;) at = skip_gap(at + 1, end);
    return (char)(at < end ? *at : 0);
}

/* ---- Before parsing ---- */

/* Passes the string whose opening quote is at `at`. */
static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++) at += *at == '\\' && end - at > 1;
    return at + (at < end);
}

/* Values take many times the room of their text, and Jansson would find that out slowly. */
static bool check_limits(const char *name, table_text text)
{
    enum { ITEM_BYTES = 32, LIST_BYTES = 96, OBJECT_BYTES = 192, KEY_BYTES = 64 }; /* At least. */

    const int64_t room = (int64_t)pentad_host_memory();
    int64_t bytes = 0, depth = 0;
    for (const char *at = text.start, *end = text_end(text); at < end && bytes <= room;) {
        switch (*at) {
        case '"': at = skip_string(at, end); continue;
        case ',': bytes += ITEM_BYTES; break;
        case ':': bytes += KEY_BYTES; break;
        case '[':
        case '{':
            bytes += *at == '[' ? LIST_BYTES : OBJECT_BYTES;
            if (++depth <= JSON_MOST_DEPTH) break;
            return cli_fail("%s: line %" PRId64 ": lists and objects nest over %d deep, which is "
                            "the limit; flatten them",
                            name, 1 + lines_between(text.start, at), JSON_MOST_DEPTH);
        case ']':
        case '}': depth--; break;
        default: break;
        }
        at++;
    }
    return bytes <= room || cli_fail("%s: its values need more than the %.1f GB of memory that "
                                     "there is; split or simplify it",
                                     name, (double)room / 1e9);
}

static const struct {
    const char *written, *meant;
    bool is_quoted;
} spellings[] = {{"NaN", "null", false},
                 {"-Infinity", "null     ", false},
                 {"Infinity", "null    ", false},
                 {"\\u0000", "\\ufffd", true}};

enum { SPELLINGS = sizeof spellings / sizeof *spellings };

static int spelling_at(table_text rest, bool is_quoted)
{
    for (int k = 0; k < SPELLINGS; k++)
        if (*rest.start == *spellings[k].written && spellings[k].is_quoted == is_quoted &&
            text_starts_with(rest, spellings[k].written))
            return k;
    return -1;
}

static bool respell(table_text *text)
{
    bool is_needed = false;
    for (int k = 0; k < SPELLINGS; k++)
        is_needed = is_needed || memmem(text->start, text->length, spellings[k].written,
                                        strlen(spellings[k].written));
    if (!is_needed) return true;

    char *copy = cli_alloc((int64_t)(text->length + text->length / 3), 1), *out = copy;
    if (!copy) return false;
    bool is_quoted = false;
    for (const char *at = text->start, *end = text_end(*text); at < end;) {
        const int k = spelling_at(text_between(at, end), is_quoted);
        if (k >= 0) {
            out = mempcpy(out, spellings[k].meant, strlen(spellings[k].meant));
            at += strlen(spellings[k].written);
            continue;
        }
        is_quoted ^= *at == '"';
        if (*at == '\\' && end - at > 1) *out++ = *at++;
        *out++ = *at++;
    }
    *text = text_between(copy, out);
    return true;
}

/* ---- Parsing ---- */

static bool refuse_for_memory(const char *name)
{
    return cli_fail("%s: no memory for its values; split or simplify it", name);
}

/* Adds the text at `*at` to the list, and moves past it. */
static bool parse_next(const char *name, table_text all, size_t flags, const char **at,
                       json_t *list)
{
    const size_t length = (size_t)(text_end(all) - *at);
    json_error_t error = {0};
    json_t *json = json_loadb(*at, length, flags, &error);
    if (!json && json_error_code(&error) == json_error_numeric_overflow)
        json = json_loadb(*at, length, flags | JSON_DECODE_INT_AS_REAL, &error);
    if (json) {
        *at += error.position;
        return json_array_append_new(list, json) == 0 || refuse_for_memory(name);
    }
    if (!*error.text || json_error_code(&error) == json_error_out_of_memory)
        return refuse_for_memory(name);
    const bool is_cut = (size_t)error.position >= length;
    return cli_fail("%s: line %" PRId64 ", column %d: this is not valid JSON (%s); %s", name,
                    lines_between(all.start, *at) + error.line, error.column, error.text,
                    is_cut ? "the file may be cut short" : "correct it, or export the file again");
}

static void release_json(void *json)
{
    json_decref(json);
}

json_t *json_read_texts(const input_file *file, size_t flags, const char *binary_advice)
{
    table_text text;
    if (!text_decode(file, binary_advice, &text) || !check_limits(file->name, text) ||
        !respell(&text))
        return NULL;
    if (text.length > INT_MAX) { /* Jansson's positions are ints. */
        cli_error(CLI_EXIT_FAILED, "%s: JSON of over 2 GB cannot be read; split or simplify it",
                  file->name);
        return NULL;
    }
    json_t *list = json_array();
    if (!list) refuse_for_memory(file->name);
    if (!list || !cli_defer(release_json, list)) return NULL;
    const char *end = text_end(text);
    for (const char *at = skip_gap(text.start, end); at < end; at = skip_gap(at, end))
        if (!parse_next(file->name, text, flags | JSON_DISABLE_EOF_CHECK, &at, list)) return NULL;
    return list;
}
