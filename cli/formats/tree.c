#include "formats/tree.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "arena.h"
#include "error.h"

bool tree_is_sound(void)
{
    return cli_exit_status() == CLI_EXIT_OK;
}

void tree_error(const tree_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *fault = cli_format_list(format, arguments);
    va_end(arguments);
    cli_error(CLI_EXIT_FAILED, "%s: %s%s%s", node->file, node->path, *node->path ? " " : "", fault);
}

/* ---- Nodes ---- */

static tree_node absent_below(const tree_node *parent)
{
    tree_node node = *parent;
    node.kind = TREE_ABSENT;
    node.count = 0;
    node.layout = (pentad_array){.rank = 1};
    node.is_cell = false;
    node.element = -1;
    return node;
}

static const char *field_path(const tree_node *group, const char *name)
{
    const char *separator = !group->is_matlab ? "/" : *group->path ? "." : "";
    return cli_format("%s%s%s", group->path, separator, name);
}

tree_node tree_find(tree_node node, const char *path)
{
    for (path += *path == '/'; *path;) {
        const size_t length = strcspn(path, "/");
        tree_node field = absent_below(&node);
        field.name = cli_format("%.*s", (int)length, path);
        field.path = field_path(&node, field.name);
        if (node.kind == TREE_GROUP) node.format->field(&node, field.name, &field);
        node = field;
        path += length + (path[length] == '/');
    }
    return node;
}

tree_node tree_child(tree_node parent, int64_t index)
{
    tree_node child = absent_below(&parent);
    if (index >= 0 && index < parent.count) parent.format->child(&parent, index, &child);
    child.path = parent.kind == TREE_GROUP
                     ? field_path(&parent, child.name)
                     : cli_format(parent.is_cell ? "%s{%" PRId64 "}" : "%s(%" PRId64 ")",
                                  parent.path, index + 1);
    return child;
}

bool tree_count_visit(const tree_node *node, int64_t *visits)
{
    return ++*visits <= node->most_items ||
           cli_fail("%s: its links lead to the same groups again and again; save it without them",
                    node->file);
}

int64_t tree_length(tree_node list)
{
    return list.kind == TREE_LIST ? list.count : list.kind != TREE_ABSENT;
}

tree_node tree_item(tree_node list, int64_t index)
{
    if (list.kind == TREE_LIST) return tree_child(list, index);
    if (index == 0) return list;
    tree_node item = absent_below(&list);
    item.path = cli_format("%s(%" PRId64 ")", list.path, index + 1);
    return item;
}

/* ---- Values ---- */

bool tree_read(const tree_node *node, const int64_t *start, const pentad_array *to)
{
    bool fits = (node->kind == TREE_NUMBERS || node->kind == TREE_TEXT) &&
                to->rank == node->layout.rank &&
                pentad_type_is_complex(to->type) == pentad_type_is_complex(node->layout.type);
    for (int axis = 0; fits && axis < to->rank; axis++)
        fits = start[axis] >= 0 && to->shape[axis] <= node->layout.shape[axis] - start[axis];
    if (!fits) return tree_fail(node, "is missing, or not the array that the file describes");
    return pentad_array_count(to) == 0 || node->format->read(node, start, to);
}

pentad_array tree_part(const pentad_array *array, int part)
{
    pentad_array parts = *array;
    parts.type = array->type == PENTAD_COMPLEX64 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    parts.data = (char *)array->data + (size_t)part * pentad_type_size(parts.type);
    for (int axis = 0; axis < parts.rank; axis++) parts.strides[axis] *= 2;
    return parts;
}

pentad_type tree_complex_type(pentad_type part)
{
    const bool is_narrow = part == PENTAD_FLOAT32 || pentad_type_size(part) <= 2;
    return is_narrow ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128;
}

static bool read_parts(const tree_node *node, const int64_t *start, const pentad_array *to)
{
    const tree_node *parts = node->state;
    const pentad_array real = tree_part(to, 0), imaginary = tree_part(to, 1);
    return tree_read(&parts[0], start, &real) && tree_read(&parts[1], start, &imaginary);
}

tree_node tree_join_parts(tree_node node)
{
    static const tree_format format = {.read = read_parts};

    if (node.kind != TREE_GROUP) return node;
    tree_node joined = absent_below(&node), *parts = cli_alloc(2, sizeof *parts);
    if (!parts) return joined;
    parts[0] = tree_find(node, "real");
    parts[1] = tree_find(node, "imag");
    const pentad_array *real = &parts[0].layout, *imaginary = &parts[1].layout;
    if (parts[0].kind != TREE_NUMBERS) return node;
    if (real->rank != imaginary->rank ||
        memcmp(real->shape, imaginary->shape, sizeof real->shape) != 0) {
        tree_error(&node, "has real parts of shape %s, but imaginary parts of %s",
                   cli_shape_text(real), cli_shape_text(imaginary));
        return joined;
    }
    joined.kind = TREE_NUMBERS;
    joined.layout = *real;
    joined.layout.type = tree_complex_type(real->type);
    joined.format = &format;
    joined.state = parts;
    return joined;
}

static pentad_array read_whole(const tree_node *node)
{
    const int64_t start[PENTAD_MAX_RANK] = {0};
    pentad_array values;
    const bool is_read =
        cli_array(PENTAD_FLOAT64, node->layout.rank, node->layout.shape, &values) &&
        tree_read(node, start, &values);
    return is_read ? values : (pentad_array){.rank = 1};
}

pentad_array tree_values(tree_node node)
{
    if (node.kind == TREE_NUMBERS && !pentad_type_is_complex(node.layout.type))
        return read_whole(&node);
    if (node.kind != TREE_ABSENT) tree_error(&node, "should be real numbers, and is not");
    return (pentad_array){.rank = 1};
}

double tree_number(tree_node node, const char *path, double fallback)
{
    const cli_arena_mark mark = cli_mark();
    node = tree_find(node, path);
    const pentad_array found = tree_values(node);
    const double *values = found.data;
    bool is_one = true;
    for (int64_t k = 0; values && k < pentad_array_count(&found); k++)
        is_one &= isfinite(values[k]) && values[k] == values[0];
    if (!is_one) tree_error(&node, "is not one finite number");
    const double number = values && is_one ? values[0] : fallback;
    cli_release_to(mark);
    return number;
}

const char *tree_text(tree_node node, const char *path, const char *fallback)
{
    node = tree_find(node, path);
    if (node.kind == TREE_ABSENT) return fallback;
    if (node.kind != TREE_TEXT) {
        tree_error(&node, "should be text in single quotes, and is not");
        return fallback;
    }
    const pentad_array found = read_whole(&node);
    const double *codes = found.data;
    char *text = codes ? cli_alloc(pentad_array_count(&found) + 1, 1) : NULL;
    for (int64_t k = 0; text && k < pentad_array_count(&found) && codes[k] != 0; k++)
        text[k] = (char)(codes[k] >= ' ' && codes[k] <= '~' ? codes[k] : '?');
    return text ? text : fallback;
}
