/* A snapshot's files are read twice, one at a time: to count the bodies, and then to place them. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/element.h"
#include "formats/h5.h"
#include "nbody/gadget.h"
#include "nbody/gadget_header.h"

enum { MOST_FILES = 100000 };

/* ---- Datasets ---- */

enum { COORDINATES, VELOCITIES, MASSES, IDS, SOFTENINGS, DATASETS, SPELLINGS = 3 };

static const char *const dataset_names[DATASETS][SPELLINGS] = {
    {"Coordinates"},
    {"Velocities", "Velocity"},
    {"Masses", "Mass", "DynamicalMasses"},
    {"ParticleIDs"},
    {"Softenings"}};

/* The bodies of one type in one file. */
typedef struct part {
    tree_node group, datasets[DATASETS];
    int64_t count;
} part;

static bool has(const part *p, int dataset)
{
    return p->datasets[dataset].kind != TREE_ABSENT;
}

static bool check_shape(const part *p, int dataset)
{
    const tree_node *node = &p->datasets[dataset];
    const bool is_vector = dataset <= VELOCITIES;
    if (!has(p, dataset))
        return !is_vector || tree_fail(&p->group, "has no %s", dataset_names[dataset][0]);
    if (node->kind != TREE_NUMBERS || pentad_type_is_complex(node->layout.type))
        return tree_fail(node, "should be real numbers, and is not");
    const pentad_array *found = &node->layout;
    return (found->rank == 1 + is_vector && found->shape[0] == p->count &&
            (!is_vector || found->shape[1] == 3)) ||
           tree_fail(node, "has shape %s, where %" PRId64 " bodies need (%" PRId64 "%s)",
                     cli_shape_text(found), p->count, p->count, is_vector ? ", 3" : "");
}

/* `stated` is the header's count, or NaN. */
static bool open_part(tree_node root, int type, double stated, part *out)
{
    out->group = tree_find(root, cli_format("PartType%d", type));
    for (int dataset = 0; dataset < DATASETS; dataset++)
        for (int k = 0; k < SPELLINGS && dataset_names[dataset][k]; k++)
            if (k == 0 || !has(out, dataset))
                out->datasets[dataset] = tree_find(out->group, dataset_names[dataset][k]);
    out->count = out->datasets[COORDINATES].layout.shape[0];
    if (!isnan(stated) && stated != (double)out->count)
        return tree_fail(&out->datasets[COORDINATES],
                         "has %s, where NumPart_ThisFile says %.15g; the file is inconsistent",
                         cli_counted(out->count, "row"), stated);
    for (int dataset = 0; dataset < DATASETS && out->count > 0; dataset++)
        if (!check_shape(out, dataset)) return false;
    return tree_is_sound();
}

/* ---- Files ---- */

typedef struct snapshot {
    tree_node root; /* Of the file that was named, which speaks for all. */
    const input_file *named;
    int files;
    const char *stem, *extension; /* On either side of a file's number. */

    int64_t counts[BODY_TYPES], with_ids;
    bool has_own_softenings;

    double softenings[BODY_TYPES];
    int64_t next_rows[BODY_TYPES];
    bool is_noted[BODY_TYPES];
    bodies *b;
} snapshot;

/* Several files are called NAME.0.hdf5, NAME.1.hdf5 and so on. */
static bool find_files(snapshot *s)
{
    const char *name = s->named->name;
    if (gadget_header_number(s->root, "Virtual", 0) != 0)
        return cli_fail("%s: only points to other files; name the first of them, NAME.0.hdf5",
                        name);
    const double files = gadget_header_number(s->root, "NumFilesPerSnapshot", 1);
    if (files > MOST_FILES)
        return cli_fail("%s: NumFilesPerSnapshot is %g; the file is damaged", name, files);
    s->files = files > 1 ? (int)files : 1;
    if (s->files == 1) return true;

    const char *end = strrchr(name, '.'), *start = end;
    while (start && start > name && start[-1] >= '0' && start[-1] <= '9') start--;
    if (start == end || start == name || start[-1] != '.')
        return cli_fail("%s: is one of %d files of a snapshot; call them NAME.0.hdf5, NAME.1.hdf5 "
                        "and so on",
                        name, s->files);
    const long number = strtol(start, NULL, 10);
    if (number >= s->files || (*start == '0' && end - start > 1))
        return cli_fail(
            "%s: NumFilesPerSnapshot is %d, so its files are numbered 0 to %d; name one "
            "of those",
            name, s->files, s->files - 1);
    s->stem = cli_format("%.*s", (int)(start - name), name);
    s->extension = end;
    report_note("%s is one of %d files, and all are read", name, s->files);
    return true;
}

static bool open_file(const snapshot *s, int number, input_file *file, tree_node *root)
{
    *file = *s->named;
    *root = s->root;
    if (s->files == 1) return true;
    if (!input_open(cli_format("%s%d%s", s->stem, number, s->extension), file)) return false;
    if (!h5_matches(file)) return cli_fail("%s: is not HDF5; copy the file again", file->name);
    if (!h5_open(file, root)) return false;
    return gadget_header_number(*root, "Time", 0) == gadget_header_number(s->root, "Time", 0) ||
           cli_fail("%s: has another time than %s, so it is of another snapshot", file->name,
                    s->named->name);
}

typedef bool part_visitor(snapshot *s, int type, const part *p, double table_mass);

static bool visit_file(snapshot *s, int number, part_visitor *visit)
{
    input_file file;
    tree_node root;
    if (!open_file(s, number, &file, &root)) return false;
    double stated[BODY_TYPES], masses[BODY_TYPES];
    gadget_type_list(root, "NumPart_ThisFile", NAN, stated);
    gadget_type_list(root, "MassTable", 0, masses);
    for (int type = 0; type < BODY_TYPES; type++) {
        part p;
        if (!open_part(root, type, stated[type], &p)) return false;

        /* HDF5 reads what was never written as zeros, so a shape alone proves nothing. */
        if ((uint64_t)p.count > file.size)
            return tree_fail(&p.group, "claims %" PRId64 " bodies, more than the file can hold",
                             p.count);
        if (p.count > 0 && !visit(s, type, &p, masses[type])) return false;
    }
    return tree_is_sound();
}

static bool visit_parts(snapshot *s, part_visitor *visit)
{
    for (int number = 0; number < s->files; number++) {
        const cli_arena_mark mark = cli_mark();
        if (!visit_file(s, number, visit)) return false;
        cli_release_to(mark);
    }
    return true;
}

/* ---- Counting ---- */

static bool count_part(snapshot *s, int type, const part *p, double table_mass)
{
    if (!has(p, MASSES) && table_mass == 0)
        return tree_fail(&p->group, "has no Masses, and its entry in MassTable is 0");
    s->counts[type] += p->count;
    if (has(p, IDS)) s->with_ids += p->count;
    s->has_own_softenings |= has(p, SOFTENINGS);
    return true;
}

/* Scripts that cut a single file down often leave its totals as they were. */
static bool check_totals(const snapshot *s)
{
    double low[BODY_TYPES], high[BODY_TYPES];
    gadget_type_list(s->root, "NumPart_Total", NAN, low);
    gadget_type_list(s->root, "NumPart_Total_HighWord", 0, high);
    for (int type = 0; type < BODY_TYPES; type++) {
        const double total = low[type] + (low[type] < 0x1p32 ? high[type] * 0x1p32 : 0);
        if (isnan(total) || total == (double)s->counts[type]) continue;
        const char *fault =
            cli_format("%s: NumPart_Total says %.15g of type %d, and there are %" PRId64,
                       s->named->name, total, type, s->counts[type]);
        if (s->files > 1) return cli_fail("%s in its %d files", fault, s->files);
        report_note("%s", fault);
    }
    return tree_is_sound();
}

static bool allocate(snapshot *s)
{
    const char *name = s->named->name;
    int64_t count = 0;
    bool has_softenings = s->has_own_softenings;
    for (int type = 0; type < BODY_TYPES; count += s->counts[type++]) {
        s->next_rows[type] = count;
        s->softenings[type] = s->counts[type] > 0 ? gadget_softening(s->root, type) : NAN;
        has_softenings |= !isnan(s->softenings[type]);
    }
    if (count == 0) return cli_fail("%s: has no bodies in any group /PartTypeN", name);
    if (s->with_ids > 0 && s->with_ids < count)
        report_note("%s: only some types have ParticleIDs, so none are kept", name);
    return bodies_alloc(count, 3, s->b) &&
           bodies_add(s->b, WITH_TYPES | (s->with_ids == count ? WITH_IDS : 0) |
                                (has_softenings ? WITH_SOFTENINGS : 0));
}

/* ---- Reading ---- */

static bool read_whole(const part *p, int dataset, pentad_array to)
{
    return tree_read(&p->datasets[dataset], (int64_t[]){0, 0}, &to);
}

static bool read_ids(const part *p, uint64_t *ids)
{
    const pentad_type type = p->datasets[IDS].layout.type;
    const bool is_real = type == PENTAD_FLOAT32 || type == PENTAD_FLOAT64;
    pentad_array stored;
    if (!cli_array(type, 1, &p->count, &stored) || !read_whole(p, IDS, stored)) return false;
    for (int64_t k = 0; k < p->count; k++) {
        const double id = element_real(&stored, k);
        if (!(id >= 0 && id == floor(id)) || (is_real && id > 0x1p53))
            return tree_fail(&p->datasets[IDS], "holds %g; ids are whole numbers of 0 or more", id);
        ids[k] = is_real ? (uint64_t)id : (uint64_t)element_integer(&stored, k);
    }
    return true;
}

/* Potentials and accelerations follow from the bodies, so nothing is lost with them. */
static bool is_used(const part *p, const char *name)
{
    for (int dataset = 0; dataset < DATASETS; dataset++)
        if (strcmp(name, p->datasets[dataset].name) == 0) return true;
    return strstr(name, "Potential") == name || strstr(name, "Acceleration") == name;
}

static void note_part(const snapshot *s, int type, const part *p, double table_mass)
{
    enum { MOST_LISTED = 8 };

    const char *unused = "";
    for (int64_t k = 0, listed = 0; k < p->group.count && listed <= MOST_LISTED; k++) {
        const char *name = tree_child(p->group, k).name;
        if (!tree_is_sound()) return;
        if (is_used(p, name)) continue;
        unused =
            cli_format("%s%s%s", unused, listed ? ", " : "", listed < MOST_LISTED ? name : "...");
        listed++;
    }
    const char *place = cli_format("%s: %s", s->named->name, p->group.path);
    if (*unused) report_note("%s: these are not used or kept: %s", place, unused);
    if (has(p, MASSES) && table_mass != 0 && table_mass != s->b->rows[s->next_rows[type]][BODY_M])
        report_note("%s: took its %s, and not MassTable's %g", place, p->datasets[MASSES].name,
                    table_mass);
    if (s->b->softenings && !has(p, SOFTENINGS) && isnan(s->softenings[type]))
        report_note("%s has no softening, so that is 0; --softening %d=LENGTH sets it", place,
                    type);
}

static bool read_part(snapshot *s, int type, const part *p, double table_mass)
{
    const bodies *b = s->b;
    const int64_t first = s->next_rows[type];
    if (p->count > s->counts[type]) return tree_fail(&p->group, "changed while it was read");
    for (int64_t row = first; row < first + p->count; row++) {
        b->types[row] = type;
        b->rows[row][BODY_M] = table_mass;
        if (!isnan(s->softenings[type])) b->softenings[row] = s->softenings[type];
    }
    const pentad_array rows = pentad_array_slice(&b->all, 0, first, p->count);
    if (!read_whole(p, COORDINATES, pentad_array_slice(&rows, 1, BODY_X, 3)) ||
        !read_whole(p, VELOCITIES, pentad_array_slice(&rows, 1, BODY_VX, 3)) ||
        (has(p, MASSES) && !read_whole(p, MASSES, pentad_array_select(&rows, 1, BODY_M))) ||
        (b->ids && !read_ids(p, b->ids + first)))
        return false;
    if (has(p, SOFTENINGS) &&
        !read_whole(p, SOFTENINGS, pentad_vector(b->softenings + first, PENTAD_FLOAT64, p->count)))
        return false;

    if (!s->is_noted[type]) note_part(s, type, p, table_mass);
    s->is_noted[type] = true;
    s->next_rows[type] += p->count;
    s->counts[type] -= p->count;
    return true;
}

bool gadget_read(const input_file *file, bodies *out)
{
    snapshot s = {.named = file, .b = out};
    if (!h5_open(file, &s.root)) return false;
    if (tree_find(s.root, "Header").kind != TREE_GROUP)
        return cli_fail("%s: is HDF5 without a /Header, so it is no GADGET-style snapshot",
                        file->name);
    return gadget_check_isolated(s.root) && find_files(&s) && visit_parts(&s, count_part) &&
           check_totals(&s) && allocate(&s) && visit_parts(&s, read_part) &&
           gadget_read_settings(s.root, out);
}
