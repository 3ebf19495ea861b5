#include "formats/text.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/byte_blocks.h"
#include "report.h"

enum { PROBE_BYTES = 4096, EXCERPT_BYTES = 40, LIST_BYTES = 300 };

int utf8_length(const char *at, const char *end)
{
    const uint8_t *bytes = (const uint8_t *)at;
    if (bytes[0] < 0x80) return 1;
    int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || end - at < length) return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static char *put_utf8(char *out, uint32_t code)
{
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    *out++ = (char)(lead[more] | code >> 6 * more);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

bool text_starts_with(table_text text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

/* Which byte of a UTF-16 unit is the high one, or -1 for other text. */
static int utf16_high_byte(table_text text)
{
    if (text_starts_with(text, "\xff\xfe")) return 1;
    if (text_starts_with(text, "\xfe\xff")) return 0;
    /* Without a mark, it shows in that a table is nearly all ASCII. */
    size_t units = (text.length < PROBE_BYTES ? text.length : PROBE_BYTES) / 2;
    for (int high = 0; high < 2; high++) {
        size_t ascii = 0, line_ends = 0;
        for (size_t i = 0; i < units; i++) {
            if (text.start[2 * i + high] != 0) continue;
            char c = text.start[2 * i + 1 - high];
            line_ends += ascii_is_line_end(c);
            ascii += (c >= ' ' && c <= '~') || c == '\t' || ascii_is_line_end(c);
        }
        if (line_ends > 0 && 10 * ascii > 9 * units) return high;
    }
    return -1;
}

bool text_is_utf16(table_text head)
{
    return utf16_high_byte(head) >= 0;
}

static bool decode_utf16(const char *name, int high, table_text *text)
{
    if (text->length % 2)
        return cli_fail("%s: the UTF-16 text is truncated inside a character; copy it again", name);
    const uint8_t *bytes = (const uint8_t *)text->start;
    char *decoded = cli_alloc((int64_t)text->length / 2, 3), *out = decoded;
    if (!decoded) return false;
    for (size_t i = 0; i < text->length; i += 2) {
        uint32_t code = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
        if (code >> 10 == 0x36 && i + 2 < text->length && bytes[i + 2 + high] >> 2 == 0x37) {
            i += 2;
            code = 0x10000 +
                   ((code & 0x3ff) << 10 | (bytes[i + high] & 3U) << 8 | bytes[i + 1 - high]);
        }
        out = put_utf8(out, code >> 11 == 0x1b ? 0xfffd : code);
    }
    *text = text_between(decoded, out);
    return true;
}

static bool decode_windows_1252(text_decoder *decoder, table_text *text)
{
    /* Bytes 0x80 to 0x9f. The others are their own code points. */
    static const uint16_t special[32] = {
        0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178};
    char *decoded = cli_alloc((int64_t)text->length, 3), *out = decoded;
    if (!decoded) return false;
    for (size_t i = 0; i < text->length; i++) {
        uint8_t byte = (uint8_t)text->start[i];
        out = put_utf8(out, byte >= 0x80 && byte < 0xa0 ? special[byte - 0x80] : byte);
    }
    *text = text_between(decoded, out);
    if (!decoder->is_windows_1252)
        report_note("%s is not UTF-8, so its text was read as Windows-1252", decoder->name);
    decoder->is_windows_1252 = true;
    return true;
}

/* Passes bytes from 1 to 127, but may stop early, and stops before `end`. */
static inline const char *skip_ascii(const char *at, const char *end)
{
    for (; end - at > 32; at += 32) {
        const unsigned others = block_hits(block_at(at) < 1) | block_hits(block_at(at + 16) < 1)
                                                                   << 16;
        if (others) return at + __builtin_ctz(others);
    }
    return at;
}

typedef enum text_verdict { TEXT_UTF8, TEXT_OTHER_ENCODING, TEXT_BINARY } text_verdict;

static bool starts_as_binary(table_text text)
{
    size_t probed = text.length < PROBE_BYTES ? text.length : PROBE_BYTES, controls = 0;
    for (size_t i = 0; i < probed; i++) {
        uint8_t byte = (uint8_t)text.start[i];
        controls += byte < ' ' && (byte < '\t' || byte > '\r') && byte != '\x1b';
    }
    return 32 * controls > probed;
}

static text_verdict examine(table_text text)
{
    text_verdict verdict = TEXT_UTF8;
    for (const char *at = text.start, *end = text_end(text); at < end;) {
        at = skip_ascii(at, end);
        if (*at == '\0') return TEXT_BINARY;
        int length = utf8_length(at, end);
        if (length == 0) verdict = TEXT_OTHER_ENCODING;
        at += length ? length : 1;
    }
    return verdict;
}

bool text_is_utf8(table_text text)
{
    return examine(text) == TEXT_UTF8;
}

static bool refuse_binary(const text_decoder *decoder, int64_t position, table_text text)
{
    static const struct {
        const char *magic, *what;
    } kinds[] = {
        {"PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
        {"\x93NUMPY", "a .npy array"},
        {"\x89HDF", "an HDF5 file; save the data as .npy or CSV"},
        {"MATLAB ", "a MATLAB file; save the data as .npy or CSV"},
        {"PAR1", "a Parquet file; save the data as .npy or CSV"},
        {"\x89PNG", "a PNG image; save the data as .npy or CSV"},
        {"BZh", "compressed with bzip2; unpack it, or use gzip"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"},
    };

    const char *name = decoder->name, *advice = decoder->advice;
    for (size_t k = 0; position == 0 && k < sizeof kinds / sizeof *kinds; k++)
        if (text_starts_with(text, kinds[k].magic))
            return cli_fail("%s: is binary, not a text table: it is %s", name, kinds[k].what);
    if (!advice) advice = "save the data as .npy or CSV";
    const char *zero = memchr(text.start, 0, text.length);
    if (zero && position + (zero - text.start) > 8)
        return cli_fail("%s: byte %" PRId64 " is zero, so the file is binary or damaged; %s", name,
                        position + (zero - text.start), advice);
    return cli_fail("%s: is binary, not a text table; %s", name, advice);
}

/* Without the last character, which may be cut or be the mark of the file's end. */
static size_t safe_length(table_text text, int high)
{
    if (high >= 0) {
        const size_t length = text.length / 2 * 2 - 2;
        return (uint8_t)text.start[length + high] >> 2 == 0x37 ? length - 2 : length;
    }
    size_t length = text.length - 1;
    while (text.length - length < 4 && (text.start[length] & 0xc0) == 0x80) length--;
    return length;
}

bool text_decode_piece(text_decoder *decoder, bool is_last, table_text *text)
{
    const int64_t position = decoder->position;
    if (position == 0) decoder->utf16_high_byte = utf16_high_byte(*text);
    const int high = decoder->utf16_high_byte;
    if (!is_last) text->length = safe_length(*text, high);
    decoder->position += (int64_t)text->length;

    if (high >= 0 && !decode_utf16(decoder->name, high, text)) return false;
    if (position == 0 && text_starts_with(*text, "\xef\xbb\xbf"))
        *text = text_between(text->start + 3, text_end(*text));
    if (is_last && text->length && text_end(*text)[-1] == '\x1a') text->length--; /* DOS's end. */

    const text_verdict verdict = position == 0 && starts_as_binary(*text) ? TEXT_BINARY
                                 : decoder->is_known_utf8                 ? TEXT_UTF8
                                                                          : examine(*text);
    if (verdict == TEXT_BINARY) return refuse_binary(decoder, position, *text);
    return (verdict == TEXT_UTF8 && !decoder->is_windows_1252) ||
           decode_windows_1252(decoder, text);
}

bool text_decode(const input_file *file, const char *advice, table_text *out)
{
    *out = (table_text){(const char *)file->bytes, file->size};
    return text_decode_piece(&(text_decoder){.name = file->name, .advice = advice}, true, out);
}

bool text_seems_likely(const input_file *file)
{
    static const char *const extensions[] = {".csv", ".tsv", ".txt", NULL};
    const size_t size = file->size < PROBE_BYTES ? file->size : PROBE_BYTES;
    const table_text text = {(const char *)file->bytes, size};
    size_t digits = 0, foreign = 0;
    bool has_controls = false;
    for (const uint8_t *byte = file->bytes; byte < file->bytes + size; byte++) {
        digits += ascii_is_digit((char)*byte);
        foreign += *byte >= 0x80;
        has_controls |= *byte < ' ' && (*byte < '\t' || *byte > '\r');
    }
    if (!has_controls && digits > foreign && text_has_any(text, "\r\n")) return true;
    return text_is_one_of(text_of(file->extension), extensions) &&
           (!has_controls || text_is_utf16(text));
}

bool text_is(table_text text, const char *word)
{
    for (size_t i = 0; i < text.length; i++)
        if (word[i] == '\0' || ascii_lower(text.start[i]) != word[i]) return false;
    return word[text.length] == '\0';
}

bool text_is_one_of(table_text text, const char *const *words)
{
    for (; *words; words++)
        if (text_is(text, *words)) return true;
    return false;
}

bool text_has_any(table_text text, const char *set)
{
    for (; *set; set++)
        if (memchr(text.start, *set, text.length)) return true;
    return false;
}

char *text_copy(table_text text)
{
    char *copy = cli_alloc((int64_t)text.length + 1, 1);
    return copy ? memcpy(copy, text.start, text.length) : NULL;
}

const char *text_excerpt(table_text text)
{
    size_t length = text.length;
    if (length > EXCERPT_BYTES) {
        length = EXCERPT_BYTES;
        while (length > 0 && (text.start[length] & 0xc0) == 0x80) length--;
    }
    char excerpt[EXCERPT_BYTES + 1] = "";
    for (size_t i = 0; i < length; i++) excerpt[i] = (char)(text.start[i] ? text.start[i] : ' ');
    text_make_printable(excerpt);
    return cli_format("%s%s", excerpt, length < text.length ? "..." : "");
}

const char *text_listed(const char *list, const char *item)
{
    const size_t length = strlen(list);
    if (length < LIST_BYTES) return cli_joined(list, ", ", text_excerpt(text_of(item)));
    return strcmp(list + length - strlen(", ..."), ", ...") == 0 ? list
                                                                 : cli_format("%s, ...", list);
}

int text_control_length(const char *at, const char *end)
{
    if ((uint8_t)*at < ' ' || *at == '\x7f') return 1;
    return *at == '\xc2' && end - at >= 2 && ((uint8_t)at[1] & 0xe0) == 0x80 ? 2 : 0;
}

void text_make_printable(char *text)
{
    char *out = text;
    for (const char *at = text, *end = at + strlen(at); at < end;) {
        const int length = utf8_length(at, end);
        if (length > 0 && text_control_length(at, end) == 0)
            for (int k = 0; k < length; k++) *out++ = at[k];
        else
            *out++ = length > 0 ? ' ' : '?';
        at += length > 0 ? length : 1;
    }
    *out = '\0';
}
