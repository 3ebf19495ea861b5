#include "formats/mat5.h"

#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/expansion.h"
#include "formats/packed.h"

enum { HEADER_BYTES = 128, TAG_BYTES = 8, GREATEST_DEFLATION = 1032 };

enum { DEEPEST_NESTING = 64, MOST_AXES = 1024 };

/* Arrays up to this size are kept, since reaching one again means inflating all before it. */
enum { MOST_KEPT_BYTES = 16384 };

enum { TYPE_INT8 = 1, TYPE_INT32 = 5, TYPE_UINT32 = 6, TYPE_MATRIX = 14, TYPE_COMPRESSED = 15 };

enum { CLASS_CELL = 1, CLASS_STRUCT = 2, CLASS_CHAR = 4, CLASS_DOUBLE = 6, CLASS_UINT64 = 15 };

enum { CLASS_OPAQUE = 17, FLAG_COMPLEX = 0x800 };

/* The last three are UTF-8, UTF-16 and UTF-32. */
static const pentad_type stored_types[] = {
    [1] = PENTAD_INT8,   [2] = PENTAD_UINT8,   [3] = PENTAD_INT16,   [4] = PENTAD_UINT16,
    [5] = PENTAD_INT32,  [6] = PENTAD_UINT32,  [7] = PENTAD_FLOAT32, [9] = PENTAD_FLOAT64,
    [12] = PENTAD_INT64, [13] = PENTAD_UINT64, [16] = PENTAD_UINT8,  [17] = PENTAD_UINT16,
    [18] = PENTAD_UINT32};

/* What is known of a variable, or of anything inside one. */
typedef struct matrix {
    tree_kind kind;
    const char *name;
    int rank;
    uint32_t shape[PENTAD_MAX_RANK];
    int64_t count;           /* Of cells, or of structs. */
    int64_t fields;          /* Of each struct; -1 for a cell array. */
    struct matrix *children; /* Each cell, or each field of each struct. */
    int part_count;
    packed_numbers parts[2]; /* Real, and imaginary. */
} matrix;

/* ---- Parsing. Damage gives false without a message, and a limit with one. ---- */

typedef struct parser {
    const input_file *file;
    double room; /* Bytes of memory that the description of the file may still take. */
} parser;

/* Bytes still to be read. */
typedef struct span {
    parser *parser;
    byte_stream *stream;
    uint64_t at, end;
    bool is_big_endian;
} span;

typedef struct element {
    uint32_t type, size;
    span content;
} element;

static bool take_word(span *from, uint32_t *word)
{
    if (from->end - from->at < 4 || !stream_read(from->stream, from->at, 4, word)) return false;
    if (from->is_big_endian) *word = __builtin_bswap32(*word);
    from->at += 4;
    return true;
}

/* Takes an element off the front, unless it is not all there. */
static bool take(span *from, element *out)
{
    const uint64_t start = from->at;
    uint32_t first;
    if (!take_word(from, &first)) return false;

    /* Up to four bytes may sit in the tag itself. */
    *out = (element){.type = first & 0xFFFF, .size = first >> 16};
    if (out->size > 4 || (out->size == 0 && !take_word(from, &out->size))) return false;
    if (out->size > from->end - from->at) return false;
    out->content = *from;
    from->at = out->content.end = from->at + out->size;

    if (out->type != TYPE_COMPRESSED) from->at = start + (from->at - start + 7) / 8 * 8;
    if (from->at > from->end) from->at = from->end;
    return true;
}

static void *allocate(parser *p, int64_t count, size_t size)
{
    enum { BLOCK_OVERHEAD = 64 };

    p->room -= (double)count * (double)size + BLOCK_OVERHEAD;
    if (p->room >= 0) return cli_alloc(count, size);
    cli_error(CLI_EXIT_FAILED,
              "%s: its cells and fields would take over a quarter of the memory; if it is not "
              "damaged, save only the variables that are needed",
              p->file->name);
    return NULL;
}

/* With a zero after it. */
static char *content_of(const element *e)
{
    char *bytes = allocate(e->content.parser, (int64_t)e->size + 1, 1);
    return bytes && stream_read(e->content.stream, e->content.at, e->size, bytes) ? bytes : NULL;
}

static bool take_numbers(span *from, double count, matrix *out)
{
    element e;
    if (!take(from, &e) || e.type >= sizeof stored_types / sizeof *stored_types) return false;
    packed_numbers *part = &out->parts[out->part_count++];
    *part = (packed_numbers){.position = e.content.at,
                             .type = stored_types[e.type],
                             .is_big_endian = from->is_big_endian};
    const size_t size = pentad_type_size(part->type);
    if (size == 0) return count == 0 && e.size == 0;

    /* A character may take several codes. */
    if (out->kind == TREE_TEXT) {
        out->rank = 1;
        out->shape[0] = (uint32_t)(e.size / size);
    } else if ((double)e.size != count * (double)size) {
        return false;
    }
    if (e.size > MOST_KEPT_BYTES) return (part->stream = stream_reopen(from->stream)) != NULL;
    return e.size == 0 || (part->bytes = (const uint8_t *)content_of(&e)) != NULL;
}

static bool parse_matrix(span *rest, int depth, matrix *out);

static bool take_children(span *from, double count, int depth, matrix *out)
{
    uint32_t width = 0;
    char *names = NULL;
    out->fields = -1;
    if (out->kind == TREE_GROUP) {
        element e;
        if (!take(from, &e) || e.type != TYPE_INT32 || !take_word(&e.content, &width) ||
            !take(from, &e) || e.type != TYPE_INT8)
            return false;
        names = content_of(&e);
        if (!names || (e.size > 0 && (width == 0 || e.size % width != 0))) return false;
        out->fields = e.size > 0 ? e.size / width : 0;
        if (count != 1) out->kind = TREE_LIST;
        if (out->fields == 0) count = 0;
    }
    const double children = count * (double)(names ? out->fields : 1);
    if (!(children * TAG_BYTES <= (double)(from->end - from->at))) return false;
    out->count = (int64_t)count;
    out->children = allocate(from->parser, (int64_t)children, sizeof *out->children);
    if (!out->children) return false;

    for (int64_t k = 0; k < (int64_t)children; k++) {
        matrix *child = &out->children[k];
        element e;
        if (!take(from, &e) || e.type != TYPE_MATRIX || !parse_matrix(&e.content, depth + 1, child))
            return false;
        if (child->kind != TREE_ABSENT && e.content.at != e.content.end) return false;
        if (!names) continue;
        child->name = k < out->fields ? cli_format("%.*s", (int)width, names + k * width)
                                      : child[-out->fields].name;
    }
    return true;
}

static bool take_shape(span *from, double *count, matrix *out)
{
    element e;
    if (!take(from, &e) || e.type != TYPE_INT32 || e.size < 8 || e.size % 4 != 0 ||
        e.size > 4 * MOST_AXES)
        return false;
    out->rank = (int)(e.size / 4);
    *count = 1;
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        uint32_t length;
        if (!take_word(&e.content, &length)) return false;
        if (axis < PENTAD_MAX_RANK) out->shape[axis] = length;
        *count *= length;
    }
    return true;
}

/* Objects, functions and sparse matrices are left unread, and absent. */
static bool parse_matrix(span *rest, int depth, matrix *out)
{
    out->name = "";
    if (rest->at == rest->end) return true;
    element e;
    uint32_t flags;
    if (depth > DEEPEST_NESTING)
        return cli_fail("%s: has cells or structs nested more than %d deep; save only the "
                        "variables that are needed",
                        rest->parser->file->name, DEEPEST_NESTING);
    if (!take(rest, &e) || e.type != TYPE_UINT32 || e.size != 8 || !take_word(&e.content, &flags))
        return false;
    const uint32_t class = flags & 0xFF;
    if (class == 0 || class >= CLASS_OPAQUE) return class == CLASS_OPAQUE;

    double count;
    if (!take_shape(rest, &count, out) || !take(rest, &e) || e.type != TYPE_INT8) return false;
    if (e.size > 0) out->name = content_of(&e);
    if (!out->name) return false;

    bool is_whole = true;
    if (class == CLASS_CELL || class == CLASS_STRUCT) {
        out->kind = class == CLASS_CELL ? TREE_LIST : TREE_GROUP;
        is_whole = take_children(rest, count, depth, out);
        count = (double)out->count;
    } else if ((class >= CLASS_DOUBLE && class <= CLASS_UINT64) || (class == CLASS_CHAR && count)) {
        out->kind = class == CLASS_CHAR ? TREE_TEXT : TREE_NUMBERS;
        is_whole =
            take_numbers(rest, count, out) &&
            (class == CLASS_CHAR || !(flags & FLAG_COMPLEX) || take_numbers(rest, count, out));
    }
    if (count == 0 || out->rank > PENTAD_MAX_RANK || (out->kind == TREE_TEXT && !out->shape[0]))
        out->kind = TREE_ABSENT;
    return is_whole;
}

/* Replaces a compressed element by the one that it holds. */
static bool take_inflated(element *e)
{
    span inflated = e->content;
    const input_file *file = inflated.parser->file;
    inflated.stream = stream_open(file, file->bytes + e->content.at, e->size, true);
    inflated.at = 0;
    inflated.end = ((uint64_t)e->size + 1) * GREATEST_DEFLATION;
    return inflated.stream && take(&inflated, e) && e->type == TYPE_MATRIX;
}

static bool parse_variable(element e, matrix *out)
{
    if (e.type != TYPE_COMPRESSED)
        return e.type == TYPE_MATRIX && parse_matrix(&e.content, 0, out) &&
               (out->kind == TREE_ABSENT || e.content.at == e.content.end);

    if (!take_inflated(&e) || !parse_matrix(&e.content, 0, out)) return false;

    /* Some writers overstate the size in the tag, so the content is what counts. */
    const int64_t end = stream_finish(e.content.stream, e.content.end + TAG_BYTES);
    return end >= 0 && (out->kind == TREE_ABSENT || (uint64_t)end == e.content.at);
}

/* ---- The tree ---- */

static pentad_type type_of(const matrix *m)
{
    if (m->part_count == 1) return m->parts[0].type;
    const pentad_type type = tree_complex_type(m->parts[0].type);
    return type == tree_complex_type(m->parts[1].type) ? type : PENTAD_COMPLEX128;
}

static void describe(matrix *m, tree_node *out)
{
    out->state = m;
    out->kind = m->kind;
    out->is_cell = m->fields < 0;
    if (m->kind == TREE_GROUP) out->count = m->fields;
    if (m->kind == TREE_LIST) out->count = m->count;
    if (m->kind != TREE_NUMBERS && m->kind != TREE_TEXT) return;
    int64_t shape[PENTAD_MAX_RANK];
    for (int axis = 0; axis < m->rank; axis++) shape[axis] = m->shape[axis];
    out->layout = pentad_array_view(NULL, type_of(m), m->rank, shape);
}

static matrix *fields_of(const tree_node *group)
{
    const matrix *m = group->state;
    return m->children + (group->element < 0 ? 0 : group->element * m->fields);
}

static void find_field(const tree_node *group, const char *name, tree_node *out)
{
    matrix *fields = fields_of(group);
    for (int64_t k = 0; k < group->count; k++)
        if (strcmp(fields[k].name, name) == 0) describe(&fields[k], out);
}

static void find_child(const tree_node *parent, int64_t index, tree_node *out)
{
    const matrix *m = parent->state;
    if (parent->kind == TREE_GROUP) {
        out->name = fields_of(parent)[index].name;
        describe(&fields_of(parent)[index], out);
    } else if (parent->is_cell) {
        describe(&m->children[index], out);
    } else {
        out->kind = TREE_GROUP;
        out->count = m->fields;
        out->element = index;
    }
}

static bool read_box(const tree_node *node, const int64_t *start, const pentad_array *to)
{
    const matrix *m = node->state;
    for (int part = 0; part < m->part_count; part++) {
        const pentad_array parts = m->part_count == 1 ? *to : tree_part(to, part);
        if (!packed_read(&m->parts[part], node->layout.shape, start, &parts)) return false;
    }
    return true;
}

/* ---- The file ---- */

static bool starts_like_one(const input_file *file)
{
    static const char start[] = "MATLAB ";
    return file->size >= strlen(start) && memcmp(file->bytes, start, strlen(start)) == 0;
}

bool mat_is_claimed(const input_file *file)
{
    return starts_like_one(file) || strcmp(file->extension, ".mat") == 0;
}

static bool check_header(const input_file *file)
{
    const bool is_long = file->size >= HEADER_BYTES;
    const uint8_t *mark = file->bytes + (is_long ? HEADER_BYTES - 4 : 0);
    if (is_long && (memcmp(mark, "\0\1IM", 4) == 0 || memcmp(mark, "\1\0MI", 4) == 0)) return true;
    if (is_long ? memcmp(mark, "\0\2IM", 4) == 0 : starts_like_one(file))
        return cli_fail("%s: is truncated or damaged in its header; copy the file again",
                        file->name);
    return cli_fail("%s: is not a MATLAB file of version 5 or later; save it with -v7", file->name);
}

/* Counts the variables, and adds up their stated sizes before any is inflated. */
static bool survey(span rest, int64_t *count)
{
    double size = 0;
    for (element e; rest.at < rest.end && take(&rest, &e); ++*count) {
        const cli_arena_mark mark = cli_mark();
        if (e.type == TYPE_COMPRESSED && take_inflated(&e)) size += e.size;
        cli_release_to(mark);
    }
    const input_file *file = rest.parser->file;
    return expansion_check(cli_format("%s:", file->name), (double)file->size, size);
}

bool mat5_open(const input_file *file, tree_node *root)
{
    static const tree_format format = {find_field, find_child, read_box};

    if (!check_header(file)) return false;
    matrix *all = cli_alloc(1, sizeof *all);
    parser p = {file, .room = (double)pentad_host_memory() / 4};
    span rest = {&p, stream_open(file, file->bytes, file->size, false), HEADER_BYTES, file->size,
                 file->bytes[HEADER_BYTES - 2] == 'M'};
    int64_t count = 0;
    if (!all || !rest.stream || !survey(rest, &count)) return false;
    all->children = allocate(&p, count, sizeof *all->children);
    if (!all->children) return false;

    for (all->kind = TREE_GROUP; rest.at < rest.end;) {
        const size_t start = rest.at;
        element e;
        matrix variable = {0};
        if (!take(&rest, &e))
            return cli_fail("%s: is truncated in the variable at byte %zu; copy the file again",
                            file->name, start);
        if (!parse_variable(e, &variable))
            return cli_fail("%s: the variable at byte %zu is damaged; copy the file again",
                            file->name, start);

        /* MATLAB keeps the insides of objects in a variable without a name. */
        if (*variable.name && all->fields < count) all->children[all->fields++] = variable;
    }
    *root = (tree_node){.file = file->name,
                        .path = "",
                        .name = "",
                        .is_matlab = true,
                        .most_items = INT64_MAX,
                        .format = &format,
                        .element = -1};
    describe(all, root);
    return true;
}
