/*
 * Files that hold named arrays in groups and lists: MATLAB's and HDF5. Numbers stay in the file
 * until they are asked for. A .npy file is a tree of one array.
 *
 * A look-up that meets damage, or a value of the wrong sort, reports it and gives an absent node or
 * the fallback. So a reader may ask for many things, and then call tree_is_sound() once.
 */
#ifndef CLI_FORMATS_TREE_H
#define CLI_FORMATS_TREE_H

#include "formats/input.h"

typedef enum tree_kind {
    TREE_ABSENT, /* Also an empty array, or an object that only MATLAB can read. */
    TREE_NUMBERS,
    TREE_TEXT,
    TREE_GROUP, /* Of named fields, as a struct is. */
    TREE_LIST   /* A cell array, or an array of structs. */
} tree_kind;

typedef struct tree_node tree_node;

/* What a format does for a node. `out` comes as an absent copy of the parent. */
typedef struct tree_format {
    void (*field)(const tree_node *group, const char *name, tree_node *out);
    void (*child)(const tree_node *parent, int64_t index, tree_node *out); /* Names a field. */
    bool (*read)(const tree_node *node, const int64_t *start, const pentad_array *to);
} tree_format;

/* A plain value. What it points to is the arena's. */
struct tree_node {
    tree_kind kind;
    const char *file;
    const char *path;    /* As its users write it: TX(2).Delay, RcvData{1} or /scan/x_axis. */
    const char *name;    /* Its own, or that of the list that holds it. */
    int64_t count;       /* Of fields or items. */
    pentad_array layout; /* Of numbers or text, without data. MATLAB's axes are in reverse. */
    bool is_matlab, is_cell;
    int64_t most_items; /* That the whole file has room for, if no two links lead to one. */

    const tree_format *format;
    void *state;
    int64_t element; /* Which of an array of structs it is, or -1. */
};

/* Whether nothing has gone wrong so far. */
bool tree_is_sound(void);

/* The node at a path of names such as "Resource/Parameters", below any node. */
tree_node tree_find(tree_node node, const char *path);

/* A group's field or a list's item, from 0. */
tree_node tree_child(tree_node parent, int64_t index);

/* For a search of the whole file, which counts each child. Fails once links have it go in circles.
 */
bool tree_count_visit(const tree_node *node, int64_t *visits);

/* These take anything that is present, but is no list, for a list of one. */
int64_t tree_length(tree_node list);
tree_node tree_item(tree_node list, int64_t index);

/*
 * Reads the box at `start` that has the shape of host `to`. That may have any strides, and is of
 * the node's type or a floating one, complex if the node is.
 */
bool tree_read(const tree_node *node, const int64_t *start, const pentad_array *to);

/* The real (0) or imaginary (1) parts of a complex array, as a view. */
pentad_array tree_part(const pentad_array *array, int part);

/* The complex type that holds two of `part` exactly, where one can. */
pentad_type tree_complex_type(pentad_type part);

/* One complex array from the fields `real` and `imag` of a group. Anything else stays as it is. */
tree_node tree_join_parts(tree_node node);

/* All of a real array as float64. The data is NULL, and the shape (0), if it is absent. */
pentad_array tree_values(tree_node node);

/* One finite number, which may be repeated. */
double tree_number(tree_node node, const char *path, double fallback);

/* As ASCII. */
const char *tree_text(tree_node node, const char *path, const char *fallback);

/* Says "FILE: PATH" and the rest. */
void tree_error(const tree_node *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define tree_fail(...) (tree_error(__VA_ARGS__), false)

#endif
