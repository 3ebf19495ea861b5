#include "formats/images/headers.h"

#include <inttypes.h>

#include "arena.h"
#include "error.h"
#include "formats/number_reader.h"
#include "formats/text.h"
#include "paths.h"
#include "report.h"

static table_text trimmed(const char *start, const char *end)
{
    while (start < end && ascii_is_blank(*start)) start++;
    while (end > start && (ascii_is_blank(end[-1]) || end[-1] == '\r')) end--;
    return text_between(start, end);
}

bool header_next_line(const text_header *h, size_t *at, header_line *out)
{
    if (*at == 0 && input_starts_with(h->file, "\xef\xbb\xbf")) *at = 3;
    if (*at >= h->size) return false;
    const char *start = (const char *)h->file->bytes + *at;
    const char *line_end = memchr(start, '\n', h->size - *at);
    const char *end = line_end ? line_end : start + (h->size - *at);
    const char *separator = memchr(start, h->separator, (size_t)(end - start));
    out->key = trimmed(start, separator ? separator : end);
    out->value = trimmed(separator ? separator + 1 : end, end);
    *at += (size_t)(end - start) + (line_end != NULL);
    return true;
}

table_text header_value(const text_header *h, const char *key)
{
    header_line line;
    for (size_t at = 0; header_next_line(h, &at, &line);)
        if (text_is(line.key, key)) return line.value;
    return text_of("");
}

bool header_refuse(const text_header *h, const char *key, const char *advice)
{
    header_line line;
    for (size_t at = 0, number = 1; header_next_line(h, &at, &line); number++)
        if (text_is(line.key, key))
            return cli_fail("%s: line %zu: %s is '%s'; %s", h->file->name, number,
                            text_excerpt(line.key), text_excerpt(line.value), advice);
    return cli_fail("%s: the header lacks '%s'; it is truncated or damaged", h->file->name, key);
}

bool header_numbers(const text_header *h, const char *key, int count, double *numbers)
{
    const table_text value = header_value(h, key);
    if (value.length == 0) return true;
    const char *gaps = text_has_any(value, "(") ? " \t()," : " \t";
    int found = 0;
    bool ok = true;
    for (const char *at = value.start, *end = text_end(value); ok && at < end; at++) {
        const char *start = at;
        while (at < end && !strchr(gaps, *at)) at++;
        const table_text word = text_between(start, at);
        if (word.length == 0 || text_is(word, "none")) continue;
        parsed_number number;
        ok = found < count && number_parse(word, &number);
        if (ok) numbers[found++] = number.value;
    }
    return (ok && found == count) ||
           header_refuse(h, key, cli_format("it should be %s", cli_counted(count, "number")));
}

bool header_integers(const text_header *h, const char *key, int count, int64_t least,
                     int64_t *numbers)
{
    double values[4] = {0};
    if (header_value(h, key).length == 0) return true;
    if (!header_numbers(h, key, count, values)) return false;
    for (int k = 0; k < count; k++) {
        if (!(values[k] >= (double)least && values[k] < 0x1p53) ||
            values[k] != (double)(int64_t)values[k])
            return header_refuse(h, key, cli_format("use whole numbers from %" PRId64, least));
        numbers[k] = (int64_t)values[k];
    }
    return true;
}

void layout_set_lengths(raw_layout *layout, int rank, const int64_t *lengths)
{
    layout->rank = rank;
    for (int axis = 0; axis < rank; axis++) layout->shape[axis] = lengths[rank - 1 - axis];
}

/* Only in or below the header's folder. Any other path is from where the pair was written. */
static const char *find_voxels(const char *header, table_text name)
{
    char *way = text_copy(name);
    if (!way) return NULL;
    for (char *c = way; (c = strchr(c, '\\'));) *c = '/';
    const bool has_drive = way[0] && way[1] == ':' && way[2] == '/';
    const bool is_elsewhere = has_drive || !path_leads_down(way);
    const char *folder = path_folder(header);
    const char *path =
        cli_format("%s%s", *folder ? folder : "./", is_elsewhere ? input_short_name(way) : way);

    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    if (is_elsewhere)
        report_note("%s names %s, but only its own folder is searched; took %s", header, way, path);
    return path;
}

bool header_open_voxels(const text_header *h, const char *key, bool is_attached, input_file *out)
{
    if (is_attached) {
        *out = *h->file;
        out->bytes += h->size;
        out->size -= h->size;
        out->was_compressed = false;
        return true;
    }
    const table_text name = header_value(h, key);
    if (name.length == 0 || (name.length >= 4 && memcmp(name.start, "LIST", 4) == 0) ||
        (text_has_any(name, "%") && text_has_any(name, " ")))
        return header_refuse(h, key, "name one file, or give the folder of the slices instead");

    const char *path = find_voxels(h->file->name, name);
    if (!path) return header_refuse(h, key, "no such file is in its folder; keep the two together");
    return input_open(path, out);
}

bool header_read_voxels(const input_file *voxels, raw_layout layout, int channels,
                        stored_image *out)
{
    if (layout.offset == -1) {
        const int64_t needed = raw_size(&layout, channels), size = (int64_t)voxels->size;
        layout.offset = needed >= 0 && needed < size ? size - needed : 0;
    }
    return raw_read(voxels, &layout, channels, out);
}
