/* A folder of slices as one volume. */
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "arena.h"
#include "error.h"
#include "formats/images/stored.h"
#include "formats/text.h"
#include "report.h"

/* Scanners leave logs and previews beside the slices, so only one kind of file is taken. */
static const char *const kinds[][4] = {{".tif", ".tiff"}, {".png"}, {".bmp"}, {".npy"}};
static const char *const raw_kind[] = {".raw", ".bin", ".bits", NULL};

enum { KINDS = sizeof kinds / sizeof *kinds };

typedef struct name_list {
    const char **names;
    int64_t count;
} name_list;

static size_t digits_at(const char *text)
{
    return strspn(text, "0123456789");
}

/* Runs of digits compare as numbers, so that s2 comes before s10. */
static int compare_naturally(const void *first, const void *second)
{
    const char *name = *(const char *const *)first, *other = *(const char *const *)second;
    const char *a = name, *b = other;
    while (*a && *b) {
        if (ascii_is_digit(*a) && ascii_is_digit(*b)) {
            a += strspn(a, "0"), b += strspn(b, "0");
            const size_t length = digits_at(a);
            if (length != digits_at(b)) return length < digits_at(b) ? -1 : 1;
            const int order = strncmp(a, b, length);
            if (order != 0) return order;
            a += length, b += length;
        } else if (ascii_lower(*a) == ascii_lower(*b)) {
            a++, b++;
        } else {
            break;
        }
    }
    return *a || *b ? ascii_lower(*a) - ascii_lower(*b) : strcmp(name, other);
}

static bool list_kind(DIR *folder, const char *const *extensions, name_list *list)
{
    *list = (name_list){0};
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *extension = input_extension(entry->d_name);
        if (!extension) return false;
        if (*entry->d_name == '.' || !text_is_one_of(text_of(extension), extensions)) continue;
        if ((list->count & (list->count - 1)) == 0)
            list->names = cli_resize(list->names, 2 * list->count + 1, sizeof *list->names);
        if (!list->names) return false;
        list->names[list->count++] = cli_format("%s", entry->d_name);
    }
    return true;
}

/* Takes the kind of which there are most. */
static bool list_slices(const char *path, bool are_raw, name_list *slices)
{
    DIR *folder = opendir(path);
    if (!folder) return cli_fail("%s: cannot be opened: %s", path, strerror(errno));
    *slices = (name_list){0};
    int64_t total = 0, second_most = 0;
    bool ok = true;
    for (int k = 0; ok && k < (are_raw ? 1 : KINDS); k++) {
        name_list list;
        ok = list_kind(folder, are_raw ? raw_kind : kinds[k], &list);
        total += list.count;
        const int64_t fewer = list.count < slices->count ? list.count : slices->count;
        if (fewer > second_most) second_most = fewer;
        if (list.count > slices->count) *slices = list;
    }
    closedir(folder);
    if (!ok) return false;
    if (slices->count == 0)
        return cli_fail("%s: is a folder without slices, which are %s files", path,
                        are_raw ? ".raw, .bin or .bits" : ".tif, .png, .bmp or .npy");
    if (second_most == slices->count)
        return cli_fail("%s: has equally many pictures in two formats; keep the slices in a folder "
                        "of their own",
                        path);
    qsort(slices->names, (size_t)slices->count, sizeof *slices->names, compare_naturally);
    report_note("%s: %s, from %s to %s%s", path, cli_counted(slices->count, "slice"),
                slices->names[0], slices->names[slices->count - 1],
                total == slices->count ? ""
                                       : cli_format("; %s of another format left out",
                                                    cli_counted(total - slices->count, "picture")));
    return true;
}

/* How much the number rises from one name to the next, or 0 if more than a number changes. */
static int64_t step_between(const char *a, const char *b)
{
    size_t same = 0;
    while (a[same] && a[same] == b[same]) same++;
    while (same > 0 && ascii_is_digit(a[same - 1])) same--;
    a += same, b += same;
    if (!digits_at(a) || !digits_at(b) || strcmp(a + digits_at(a), b + digits_at(b)) != 0) return 0;
    return strtoll(b, NULL, 10) - strtoll(a, NULL, 10);
}

/* A lost slice or a stray picture would still give a volume, and a wrong one. */
static bool check_numbering(const char *path, const name_list *slices)
{
    const char *const *names = slices->names;
    int64_t usual = 0;
    for (int64_t k = 1; k < slices->count; k++) {
        const int64_t step = step_between(names[k - 1], names[k]);
        if (step > 0 && (usual == 0 || step < usual)) usual = step;
    }
    int64_t counted = 0, first_break = 0;
    for (int64_t k = slices->count - 1; k > 0; k--) {
        const int64_t step = step_between(names[k - 1], names[k]);
        counted += step > 0;
        if (step != usual) first_break = k;
    }
    if (first_break == 0 || 2 * counted < slices->count) return true; /* Or they have no serials. */
    return cli_fail("%s: its numbering breaks between %s and %s; add the slices that are missing, "
                    "or move out what is not one",
                    path, names[first_break - 1], names[first_break]);
}

static bool have_one_palette(const stored_image *a, const stored_image *b)
{
    const int shared = a->palette_size < b->palette_size ? a->palette_size : b->palette_size;
    return a->palette && b->palette &&
           memcmp(a->palette, b->palette, (size_t)shared * sizeof *a->palette) == 0;
}

typedef struct slice {
    stored_image stored;
    image_data image;
} slice;

static bool read_slice(const char *path, const char *name, const image_request *request, slice *s)
{
    const char *file = cli_format("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", name);
    if (!stored_read(file, request, &s->stored) ||
        !stored_to_form(&s->stored, request->form, &s->image))
        return false;
    pentad_array *pixels = &s->image.pixels;
    if (pixels->rank != (s->image.channels > 1 ? 3 : 2))
        return cli_fail("%s: has the shape %s, so it is not one slice; name the file alone", file,
                        cli_shape_text(pixels));
    return cli_array_as(pixels, pixels->type, pixels);
}

static bool check_alike(const slice *first, const slice *next, image_form form)
{
    const pentad_array *a = &first->image.pixels, *b = &next->image.pixels;
    if (a->type != b->type || a->rank != b->rank ||
        memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) != 0)
        return cli_fail("%s: is %s %s, and %s is %s %s; a volume's slices must be alike",
                        next->image.name, cli_shape_text(b), pentad_type_name(b->type),
                        first->image.name, cli_shape_text(a), pentad_type_name(a->type));
    const bool has_indices = form == IMAGE_VALUES && (first->image.kind == IMAGE_INDEXED ||
                                                      next->image.kind == IMAGE_INDEXED);
    if (has_indices ? have_one_palette(&first->stored, &next->stored)
                    : form == IMAGE_COLORS || first->stored.bits == next->stored.bits)
        return true;
    return cli_fail("%s: has another palette or bit depth than %s, so their values differ in "
                    "meaning; save all slices in the same grey levels",
                    next->image.name, first->image.name);
}

/* The volume keeps only the first slice's nodata value. */
static bool has_own_voids(const image_data *first, const image_data *next)
{
    return next->is_absent || next->has_nodata != first->has_nodata ||
           (next->has_nodata && next->nodata != first->nodata && !isnan(next->nodata));
}

bool folder_read(const char *path, const image_request *request, image_data *out)
{
    /* A raw volume's shape may be given whole, or as that of a slice. */
    image_request each = *request;
    raw_layout plane;
    if (request->raw) {
        plane = *request->raw;
        memmove(plane.shape, plane.shape + plane.rank - 2, 2 * sizeof *plane.shape);
        plane.rank = 2;
        each.raw = &plane;
    }
    name_list slices;
    slice first;
    if (!list_slices(path, request->raw != NULL, &slices) || !check_numbering(path, &slices) ||
        !read_slice(path, slices.names[0], &each, &first))
        return false;
    if (request->raw && request->raw->rank == 3 && request->raw->shape[0] != slices.count)
        return cli_fail("%s: has %s, and the shape asks for %s", path,
                        cli_counted(slices.count, "slice"),
                        cli_counted(request->raw->shape[0], "slice"));

    const pentad_array *pixels = &first.image.pixels;
    *out = first.image;
    out->name = path;
    if (slices.count > 1) out->is_absent = NULL;
    if (!image_allocate(out, pixels->type, slices.count, pixels->shape[0], pixels->shape[1],
                        out->channels))
        return false;
    const size_t bytes = (size_t)pentad_array_count(pixels) * pentad_type_size(pixels->type);
    memcpy(out->pixels.data, pixels->data, bytes);

    bool ok = true, loses_voids = slices.count > 1 && first.image.is_absent;
    report_mute_notes(true); /* They would repeat those of the first slice. */
    for (int64_t k = 1; ok && k < slices.count; k++) {
        const cli_arena_mark mark = cli_mark();
        slice next;
        ok = read_slice(path, slices.names[k], &each, &next) &&
             check_alike(&first, &next, request->form);
        if (ok) memcpy((char *)out->pixels.data + (size_t)k * bytes, next.image.pixels.data, bytes);
        if (ok && next.image.kind > out->kind) out->kind = next.image.kind;
        loses_voids |= ok && has_own_voids(&first.image, &next.image);
        cli_release_to(mark);
    }
    report_mute_notes(false);
    if (ok && loses_voids && request->form == IMAGE_CHANNELS)
        return cli_fail("%s: its slices have masks, or differ in their nodata value; give them all "
                        "the same one",
                        path);
    return ok;
}
