#include "formats/h5.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/packed.h"
#include "guard.h"

bool h5_matches(const input_file *file)
{
    static const char signature[] = "\x89HDF\r\n\x1A\n";
    for (size_t at = 0; at + strlen(signature) <= file->size; at = at ? 2 * at : 512)
        if (memcmp(file->bytes + at, signature, strlen(signature)) == 0) return true;
    return false;
}

#ifndef PENTAD_HAVE_HDF5

bool h5_open(const input_file *file, tree_node *root)
{
    (void)root;
    return h5_start(file->name);
}

const char *h5_attribute(const tree_node *node, const char *name)
{
    (void)node, (void)name;
    return "";
}

pentad_array h5_attribute_numbers(const tree_node *node, const char *name)
{
    (void)node, (void)name;
    return (pentad_array){.rank = 1};
}

#else

#include <hdf5.h>

#include "formats/expansion.h"
#include "formats/h5_storage.h"
#include "report.h"

enum { LONGEST_NAME = 256, LEAST_LINK_BYTES = 8 };

enum { MOST_IN_AN_ATTRIBUTE = 1 << 20 };

/* ---- Identifiers and failures ---- */

static const char *cause(void)
{
    return h5_fault() ? h5_fault() : "it is not as the format has it";
}

/* An open identifier, and the state of a node. */
typedef struct handle {
    hid_t id;
    const char *file;
    double file_bytes;

    /* Of a group's links, once listed. They are not the arena's, whose marks they outlive. */
    char **names;
    int64_t name_count;
} handle;

static void release(void *object)
{
    handle *h = object;
    guard_begin(h->file);
    if (h->id >= 0) H5Idec_ref(h->id);
    guard_end();
    for (int64_t k = 0; k < h->name_count; k++) free(h->names[k]);
    free((void *)h->names);
}

/* Gives an identifier to the arena. NULL if it is a failure's. */
static handle *hold(hid_t id)
{
    handle *h = id < 0 ? NULL : cli_alloc(1, sizeof *h);
    if (!h) return NULL;
    *h = (handle){.id = id, .file = guard_file()};
    return cli_defer(release, h) ? h : NULL;
}

/* The same as a value. The library refuses a failure's, so a chain of calls needs one check. */
static hid_t held(hid_t id)
{
    return hold(id) ? id : H5I_INVALID_HID;
}

static hid_t id_of(const tree_node *node)
{
    return ((const handle *)node->state)->id;
}

/* In a damaged heap the library loops for ever, and may take memory as it goes. */
static void begin_look_up(const char *file, const handle *any)
{
    guard_begin(file);
    guard_limit((int)fmin(2 + any->file_bytes / 20e6, 30));
}

static bool fail_damaged(const tree_node *node)
{
    return cli_fail("%s: is damaged%s%s (%s); copy the file again", node->file,
                    *node->path ? " at " : "", node->path, cause());
}

/* ---- Attributes ---- */

static bool has_attribute(const tree_node *node, const char *name)
{
    const htri_t exists = H5Aexists(id_of(node), name);
    return exists < 0 ? fail_damaged(node) : exists;
}

static const char *read_string(hid_t attribute, hid_t type)
{
    if (H5Tis_variable_str(type) > 0) {
        char *text = NULL;
        if (H5Aread(attribute, type, (void *)&text) < 0) return NULL;
        const char *copy = cli_format("%s", text ? text : "");
        H5free_memory(text);
        return copy;
    }
    char *text = cli_alloc((int64_t)H5Tget_size(type) + 1, 1);
    return text && H5Aread(attribute, type, text) >= 0 ? text : NULL;
}

static const char *read_attribute(hid_t attribute)
{
    const hid_t type = held(H5Aget_type(attribute));
    const H5T_class_t class = H5Tget_class(type);
    if (!h5_type_is_sound(type)) return NULL;
    if (H5Sget_simple_extent_npoints(held(H5Aget_space(attribute))) != 1) return "";
    if (class == H5T_STRING) return read_string(attribute, type);

    long long number = 0;
    char name[LONGEST_NAME];
    if (class == H5T_INTEGER)
        return H5Aread(attribute, H5T_NATIVE_LLONG, &number) < 0 ? NULL
                                                                 : cli_format("%lld", number);
    if (class != H5T_ENUM || H5Tget_size(type) > sizeof number) return "";
    if (H5Aread(attribute, type, &number) < 0 ||
        H5Tenum_nameof(type, &number, name, sizeof name) < 0)
        return NULL;
    return cli_format("%s", name);
}

static const char *attribute_text(const tree_node *node, const char *name)
{
    if (!has_attribute(node, name)) return "";
    const char *text = read_attribute(held(H5Aopen(id_of(node), name, H5P_DEFAULT)));
    if (!text) fail_damaged(node);
    return text ? text : "";
}

const char *h5_attribute(const tree_node *node, const char *name)
{
    if (node->kind == TREE_ABSENT) return "";
    begin_look_up(node->file, node->state);
    const char *text = attribute_text(node, name);
    guard_end();
    return text;
}

static bool read_numbers(hid_t attribute, pentad_array *out)
{
    const hid_t type = held(H5Aget_type(attribute));
    const H5T_class_t class = H5Tget_class(type);
    const int64_t count = H5Sget_simple_extent_npoints(held(H5Aget_space(attribute)));
    if (!h5_type_is_sound(type) || count < 0 || count > MOST_IN_AN_ATTRIBUTE) return false;
    if (count == 0 || (class != H5T_INTEGER && class != H5T_FLOAT && class != H5T_ENUM))
        return true;
    return cli_array(PENTAD_FLOAT64, 1, &count, out) &&
           H5Aread(attribute, H5T_NATIVE_DOUBLE, out->data) >= 0;
}

pentad_array h5_attribute_numbers(const tree_node *node, const char *name)
{
    pentad_array values = {.rank = 1};
    if (node->kind == TREE_ABSENT) return values;
    begin_look_up(node->file, node->state);
    if (has_attribute(node, name) &&
        !read_numbers(held(H5Aopen(id_of(node), name, H5P_DEFAULT)), &values))
        fail_damaged(node);
    guard_end();
    return tree_is_sound() ? values : (pentad_array){.rank = 1};
}

/* ---- Types ---- */

static const char *member_name(hid_t compound, unsigned index)
{
    char *name = H5Tget_member_name(compound, index);
    const char *copy = cli_format("%s", name ? name : "");
    H5free_memory(name);
    return copy;
}

static pentad_type real_type_of(hid_t type)
{
    static const pentad_type integers[][2] = {[1] = {PENTAD_UINT8, PENTAD_INT8},
                                              [2] = {PENTAD_UINT16, PENTAD_INT16},
                                              [4] = {PENTAD_UINT32, PENTAD_INT32},
                                              [8] = {PENTAD_UINT64, PENTAD_INT64}};
    const size_t size = H5Tget_size(type);
    switch (H5Tget_class(type)) {
    case H5T_FLOAT: return size <= 4 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    case H5T_ENUM: return PENTAD_INT64;
    case H5T_INTEGER:
        return size <= 8 ? integers[size][H5Tget_sign(type) == H5T_SGN_2] : PENTAD_TYPE_AUTO;
    default: return PENTAD_TYPE_AUTO;
    }
}

/* Complex numbers are pairs: `real` and `imag` from MATLAB, `r` and `i` from h5py. */
static pentad_type type_of(hid_t type)
{
    if (H5Tget_class(type) != H5T_COMPOUND) return real_type_of(type);
    if (H5Tget_nmembers(type) != 2 || *member_name(type, 0) != 'r' || *member_name(type, 1) != 'i')
        return PENTAD_TYPE_AUTO;
    const pentad_type part = real_type_of(held(H5Tget_member_type(type, 0)));
    return part == PENTAD_TYPE_AUTO ? part : tree_complex_type(part);
}

static hid_t native_type(pentad_type type, hid_t dataset)
{
    if (!pentad_type_is_complex(type)) return h5_native_type(type);
    const size_t size = pentad_type_size(type);
    const hid_t stored = held(H5Dget_type(dataset)), pair = held(H5Tcreate(H5T_COMPOUND, size));
    for (unsigned part = 0; part < 2; part++)
        H5Tinsert(pair, member_name(stored, part), part * size / 2,
                  type == PENTAD_COMPLEX64 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
    return pair;
}

/* ---- Nodes ---- */

/* Without a type. The rank is negative if the dataset is damaged, or has too many axes or values.
 */
static pentad_array shape_of(hid_t dataset)
{
    const hid_t space = held(H5Dget_space(dataset));
    hsize_t lengths[H5S_MAX_RANK];
    int64_t shape[PENTAD_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    if (H5Sget_simple_extent_type(space) == H5S_NULL) return (pentad_array){.rank = 1};
    double count = 1;
    for (int axis = 0; axis < rank && axis < PENTAD_MAX_RANK; axis++) {
        shape[axis] = (int64_t)lengths[axis];
        count *= (double)(lengths[axis] ? lengths[axis] : 1);
    }
    if (rank < 0 || rank > PENTAD_MAX_RANK || count > 0x1p56) return (pentad_array){.rank = -1};
    return pentad_array_view(NULL, PENTAD_TYPE_AUTO, rank, shape);
}

static bool is_elsewhere(hid_t object)
{
    return H5Iget_type(object) == H5I_DATASET && h5_storage_of(object).is_elsewhere;
}

static bool holds_references(hid_t dataset)
{
    return H5Iget_type(dataset) == H5I_DATASET &&
           H5Tequal(held(H5Dget_type(dataset)), H5T_STD_REF_OBJ) > 0;
}

/* A search passes over what lies in other files, where a reader that asks for it by name fails. */
static void refuse_elsewhere(const tree_node *node, bool is_asked)
{
    if (is_asked)
        tree_error(node, "lies in another file, and no file is followed to another; copy the data "
                         "into this one");
    else
        report_note("%s: %s lies in another file, so it was passed over", node->file, node->name);
}

static void describe_dataset(const char *class, bool is_asked, tree_node *out)
{
    handle *h = out->state;
    const h5_storage storage = h5_storage_of(h->id);
    if (storage.is_elsewhere) {
        refuse_elsewhere(out, is_asked);
        return;
    }
    if (storage.is_damaged) {
        fail_damaged(out);
        return;
    }
    if (expansion_is_excessive(h->file_bytes, storage.bytes)) {
        if (is_asked)
            expansion_check(cli_format("%s: %s", out->file, out->path), h->file_bytes,
                            storage.bytes);
        else
            report_note("%s: %s would not fit in memory, so it was passed over", out->file,
                        out->name);
        return;
    }
    const hid_t dataset = h->id = h5_with_cache_for(h->id, &storage);
    pentad_array layout = shape_of(dataset);
    if (layout.rank < 0 || pentad_array_count(&layout) == 0) return;
    out->layout = layout;
    if (holds_references(dataset)) {
        out->kind = TREE_LIST;
        out->count = pentad_array_count(&layout);
        out->is_cell = true;
        return;
    }
    out->layout.type = type_of(held(H5Dget_type(dataset)));
    if (out->layout.type != PENTAD_TYPE_AUTO)
        out->kind = strcmp(class, "char") == 0 ? TREE_TEXT : TREE_NUMBERS;
}

static herr_t add_name(hid_t group, const char *name, const H5L_info_t *link, void *user)
{
    (void)group, (void)link;
    handle *h = user;
    if ((h->name_count & (h->name_count - 1)) == 0) {
        void *more = realloc((void *)h->names, (2 * (size_t)h->name_count + 1) * sizeof *h->names);
        if (!more) return -1;
        h->names = more;
    }
    return (h->names[h->name_count++] = strdup(name)) ? 0 : -1;
}

/* All are listed at once, since the library would go through them to find each. */
static const char *link_name(const tree_node *group, int64_t index)
{
    handle *h = group->state;
    if (!h->names && H5Literate(h->id, H5_INDEX_NAME, H5_ITER_INC, NULL, add_name, h) < 0)
        return NULL;
    return index < h->name_count && h->names[index] ? cli_format("%s", h->names[index]) : NULL;
}

static int64_t count_links(const tree_node *group)
{
    H5G_info_t info;
    return H5Gget_info(id_of(group), &info) < 0 ? fail_damaged(group) : (int64_t)info.nlinks;
}

/* In an array of structs each field is references without a class, one for each struct. */
static void describe_group(const char *class, tree_node *out)
{
    if (*class && strcmp(class, "struct") != 0) return;
    out->kind = TREE_GROUP;
    out->count = count_links(out);
    if (!*class || out->count == 0) return;

    const char *name = link_name(out, 0);
    const hid_t first = name ? held(H5Oopen(id_of(out), name, H5P_DEFAULT)) : H5I_INVALID_HID;
    if (first < 0) fail_damaged(out);
    if (first < 0 || !holds_references(first) || is_elsewhere(first) ||
        H5Aexists(first, "MATLAB_class") != 0)
        return;
    const pentad_array structs = shape_of(first);
    out->kind = TREE_LIST;
    out->count = structs.rank < 0 ? 0 : pentad_array_count(&structs);
}

/* `out` still has its parent's state. */
static void describe(hid_t object, bool is_asked, tree_node *out)
{
    handle *state = hold(object);
    if (!state) {
        fail_damaged(out);
        return;
    }
    state->file_bytes = ((const handle *)out->state)->file_bytes;
    out->state = state;
    const char *class = "";
    if (out->is_matlab) {
        if (has_attribute(out, "MATLAB_empty") || has_attribute(out, "MATLAB_object_decode"))
            return;
        class = attribute_text(out, "MATLAB_class");
    }
    const H5I_type_t kind = H5Iget_type(object);
    if (kind == H5I_DATASET) describe_dataset(class, is_asked, out);
    if (kind == H5I_GROUP) describe_group(class, out);
}

static hid_t dereference(hid_t references, int64_t index)
{
    const pentad_array all = shape_of(references);
    if (all.rank < 0 || index >= pentad_array_count(&all)) return H5I_INVALID_HID;
    const hsize_t one = 1;
    hsize_t place[PENTAD_MAX_RANK];
    for (int axis = all.rank - 1; axis >= 0; index /= all.shape[axis--])
        place[axis] = (hsize_t)(index % all.shape[axis]);

    const hid_t space = held(H5Dget_space(references));
    hobj_ref_t reference;
    if ((all.rank > 0 && H5Sselect_elements(space, H5S_SELECT_SET, 1, place) < 0) ||
        H5Dread(references, H5T_STD_REF_OBJ, held(H5Screate_simple(1, &one, NULL)), space,
                H5P_DEFAULT, &reference) < 0)
        return H5I_INVALID_HID;
    return H5Rdereference2(references, H5P_DEFAULT, H5R_OBJECT, &reference);
}

/* The library has no means to follow an external link: see h5_start(). */
static void follow_link(const tree_node *group, const char *name, bool is_asked, tree_node *out)
{
    /* MATLAB keeps what its references point to under names that start with '#'. */
    if (!*name || (group->is_matlab && *name == '#') || !tree_is_sound()) return;
    const hid_t parent = id_of(group);
    if (H5Lexists(parent, name, H5P_DEFAULT) == 0) return;
    const hid_t field = H5Oopen(parent, name, H5P_DEFAULT);

    H5L_info_t link;
    if (field < 0 && H5Lget_info(parent, name, &link, H5P_DEFAULT) >= 0 &&
        link.type != H5L_TYPE_HARD) {
        h5_forget_fault();
        if (link.type != H5L_TYPE_SOFT)
            refuse_elsewhere(out, is_asked);
        else if (is_asked)
            tree_error(out, "is a link to nothing in this file; copy the data into it");
        return;
    }
    if (group->element >= 0 && is_elsewhere(held(field)))
        refuse_elsewhere(out, true);
    else
        describe(group->element < 0 ? field : dereference(field, group->element), is_asked, out);
}

static void find_field(const tree_node *group, const char *name, tree_node *out)
{
    begin_look_up(group->file, group->state);
    follow_link(group, name, true, out);
    guard_end();
}

static void find_child(const tree_node *parent, int64_t index, tree_node *out)
{
    begin_look_up(parent->file, parent->state);
    if (parent->kind == TREE_GROUP) {
        const char *name = link_name(parent, index);
        if (!name) fail_damaged(parent);
        out->name = name ? name : "";
        follow_link(parent, out->name, false, out);
    } else if (parent->is_cell) {
        describe(dereference(id_of(parent), index), false, out);
    } else {
        out->kind = TREE_GROUP;
        out->count = count_links(parent);
        out->element = index;
    }
    guard_end();
}

static bool read_packed(const tree_node *node, const int64_t *start, const pentad_array *to)
{
    hsize_t offsets[PENTAD_MAX_RANK], lengths[PENTAD_MAX_RANK];
    for (int axis = 0; axis < to->rank; axis++) {
        offsets[axis] = (hsize_t)start[axis];
        lengths[axis] = (hsize_t)to->shape[axis];
    }
    guard_begin(node->file);
    const hid_t dataset = id_of(node), space = held(H5Dget_space(dataset));
    const bool is_read =
        (to->rank == 0 ||
         H5Sselect_hyperslab(space, H5S_SELECT_SET, offsets, NULL, lengths, NULL) >= 0) &&
        H5Dread(dataset, native_type(to->type, dataset),
                held(H5Screate_simple(to->rank, lengths, NULL)), space, H5P_DEFAULT, to->data) >= 0;
    guard_end();
    if (is_read) return true;
    if (strstr(cause(), "plugin") || strstr(cause(), "not registered"))
        return tree_fail(node, "is compressed in a way that libhdf5 lacks; save it with gzip, or "
                               "set HDF5_PLUGIN_PATH to the folder of its filter");
    return fail_damaged(node);
}

static bool read_box(const tree_node *node, const int64_t *start, const pentad_array *to)
{
    const cli_arena_mark mark = cli_mark();
    pentad_array packed = pentad_array_view(to->data, to->type, to->rank, to->shape);
    bool is_packed = true;
    for (int axis = 0; axis < to->rank; axis++)
        is_packed &= to->shape[axis] == 1 || to->strides[axis] == packed.strides[axis];

    const int64_t zeros[PENTAD_MAX_RANK] = {0};
    const bool ok =
        (is_packed || cli_array(to->type, to->rank, to->shape, &packed)) &&
        read_packed(node, start, &packed) &&
        (is_packed || packed_read(&(packed_numbers){.bytes = packed.data, .type = to->type},
                                  to->shape, zeros, to));
    cli_release_to(mark);
    return ok;
}

/* ---- The file ---- */

static bool open_root(const input_file *file, handle *whole, tree_node *root)
{
    static const tree_format format = {find_field, find_child, read_box};

    const hid_t access = held(h5_file_access());
    h5_set_usual_cache(access);
    if (!file->is_mapped) {
        H5Pset_fapl_core(access, 1, false);
        H5Pset_file_image(access, (void *)file->bytes, file->size);
    }

    /* An image in memory needs a name that no file has, and no other image. */
    const char *name =
        file->is_mapped ? file->name : cli_format("/dev/null/%p", (void *)file->bytes);
    const hid_t opened = held(H5Fopen(name, H5F_ACC_RDONLY, access));
    if (opened < 0 && (strstr(cause(), "lock file") || strstr(cause(), strerror(EWOULDBLOCK))))
        return cli_fail("%s: another program has it open for writing; close it there", file->name);
    if (opened < 0)
        return cli_fail("%s: is %s; copy the file again", file->name,
                        strstr(cause(), "truncated")
                            ? "truncated"
                            : cli_format("truncated or damaged (%s)", cause()));
    *root = (tree_node){.file = file->name,
                        .path = "",
                        .name = "",
                        .is_matlab = memcmp(file->bytes, "MATLAB", strlen("MATLAB")) == 0,
                        .most_items = (int64_t)file->size / LEAST_LINK_BYTES,
                        .format = &format,
                        .state = whole,
                        .element = -1};
    describe(H5Oopen(opened, "/", H5P_DEFAULT), true, root);
    return tree_is_sound();
}

bool h5_open(const input_file *file, tree_node *root)
{
    handle *whole = cli_alloc(1, sizeof *whole);
    if (!whole || !h5_start(file->name)) return false;
    whole->file_bytes = (double)file->size;
    begin_look_up(file->name, whole);
    const bool ok = open_root(file, whole, root);
    guard_end();
    return ok;
}

#endif
