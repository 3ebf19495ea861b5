#include "formats/images/headers.h"

#include <dirent.h>
#include <inttypes.h>
#include <strings.h>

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

/* ---- The voxels ---- */

static bool is_plain_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Windows ignores letter case, so a header from there may have another. */
static const char *find_in_any_case(const char *path)
{
    if (is_plain_file(path)) return path;
    const char *folder = path_folder(path), *found = NULL;
    DIR *entries = opendir(folder);
    int count = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (strcasecmp(entry->d_name, input_short_name(path)) == 0 && count++ == 0)
            found = cli_format("%s%s", folder, entry->d_name);
    if (entries) closedir(entries);
    return count == 1 && is_plain_file(found) ? found : NULL;
}

/* A path that leads out of the folder is from where the pair was written, so only its end counts.
 */
static const char *find_beside(const char *header, table_text name)
{
    char *way = text_copy(name);
    if (!way) return NULL;
    for (char *c = way; (c = strchr(c, '\\'));) *c = '/';
    const bool has_drive = way[0] && way[1] == ':' && way[2] == '/';
    const bool is_elsewhere = has_drive || !path_leads_down(way);
    const char *folder = path_folder(header);
    const char *path = find_in_any_case(
        cli_format("%s%s", *folder ? folder : "./", is_elsewhere ? input_short_name(way) : way));
    if (path && is_elsewhere)
        report_note("%s names %s, but only its own folder is searched; took %s", header, way, path);
    return path;
}

static bool open_detached(const text_header *h, const char *key, double expected, input_file *out)
{
    table_text name = header_value(h, key);
    if (name.length == 0 || (name.length >= 4 && memcmp(name.start, "LIST", 4) == 0) ||
        (text_has_any(name, "%") && text_has_any(name, " ")))
        return header_refuse(h, key, "name one file, or give the folder of the slices instead");

    const char *path = find_beside(h->file->name, name);
    if (!path && !text_is_utf8(name)) {
        text_decoder decoder = {.name = h->file->name, .advice = "its header is damaged"};
        if (!text_decode_piece(&decoder, true, &name)) return false;
        path = find_beside(h->file->name, name);
    }
    if (path) return input_open_expecting(path, expected, out);
    return header_refuse(h, key, "no such file is in its folder; keep the two together");
}

static void skip_lines(input_file *file, int64_t count)
{
    for (; count > 0 && file->size > 0; file->bytes++, file->size--) count -= *file->bytes == '\n';
}

bool header_read_voxels(const text_header *h, header_voxels voxels, stored_image *out)
{
    raw_layout *layout = &voxels.layout;
    const double expected = raw_file_size(layout, voxels.channels);
    input_file file = *h->file;
    file.bytes += h->size;
    file.size -= h->size;
    file.was_compressed = false;
    if (voxels.key && !open_detached(h, voxels.key, expected, &file)) return false;
    skip_lines(&file, voxels.skipped_lines);
    if (voxels.is_deflated && !file.was_compressed && !input_inflate(&file, expected)) return false;

    if (layout->offset == -1) {
        const int64_t needed = raw_size(layout, voxels.channels), size = (int64_t)file.size;
        layout->offset = needed >= 0 && needed < size ? size - needed : 0;
    }
    return raw_read(&file, layout, voxels.channels, out);
}
