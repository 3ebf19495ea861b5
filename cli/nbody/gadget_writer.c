/* Bodies as GADGET-4 would write them, with what pynbody and yt need besides. */
#include "formats/h5.h"
#include "nbody/gadget.h"

void gadget_note_losses(const bodies *b)
{
    for (int64_t row = 1; row < b->count; row++)
        if (body_type(b, row) < body_type(b, row - 1)) {
            report_note("HDF5 holds the bodies in order of type; their ids %s",
                        b->ids ? "are kept" : "are their rows before that, from 1");
            return;
        }
}

#ifndef PENTAD_HAVE_HDF5

bool gadget_write(const char *path, const char *name, const bodies *b)
{
    (void)path, (void)b;
    return h5_start(name);
}

#else

#include <string.h>

#include "formats/h5_writer.h"

/* Readers expect at least GADGET-2's six. */
static int count_types(const body_group *groups)
{
    int types = BODY_TYPES;
    while (types > BODY_BLACK_HOLE + 1 && groups[types - 1].count == 0) types--;
    return types;
}

static void put_list(h5_object group, const char *name, void *values, pentad_type type, int count)
{
    const pentad_array list = pentad_vector(values, type, count);
    h5_put_array(group, name, &list);
}

/* pynbody takes the time from this alone, and looks in /Parameters if there is such a group. */
static void put_gigayears(h5_object group, const bodies *b)
{
    if (!bodies_have_units(b)) return;
    h5_put_real(group, "Time_GYR", b->time * (b->units.length / b->units.velocity) / GIGAYEAR_IN_S);
}

static void put_header(h5_object file, const bodies *b, const body_group *groups)
{
    const int types = count_types(groups);
    uint32_t counts[BODY_TYPES], high_words[BODY_TYPES];
    double mass_table[BODY_TYPES] = {0}; /* Each type has its masses as a dataset. */
    for (int type = 0; type < types; type++) {
        counts[type] = (uint32_t)groups[type].count;
        high_words[type] = (uint32_t)(groups[type].count >> 32);
    }
    const h5_object header = h5_put_group(file, "Header");
    put_list(header, "NumPart_ThisFile", counts, PENTAD_UINT32, types);
    put_list(header, "NumPart_Total", counts, PENTAD_UINT32, types);
    put_list(header, "NumPart_Total_HighWord", high_words, PENTAD_UINT32, types);
    put_list(header, "MassTable", mass_table, PENTAD_FLOAT64, types);
    h5_put_real(header, "Time", b->time);
    h5_put_real(header, "Redshift", 0);
    h5_put_real(header, "BoxSize", 0);
    h5_put_integer(header, "NumFilesPerSnapshot", 1);
    put_gigayears(header, b);
}

static void put_units(h5_object group, const body_units *units)
{
    h5_put_real(group, "UnitLength_in_cm", units->length);
    h5_put_real(group, "UnitMass_in_g", units->mass);
    h5_put_real(group, "UnitVelocity_in_cm_per_s", units->velocity);
    h5_put_real(group, "UnitTime_in_s", units->length / units->velocity);
}

static bool has_one_softening(const body_group *group)
{
    return group->softening.least == group->softening.most;
}

static void put_parameters(h5_object file, const bodies *b, const body_group *groups)
{
    const h5_object parameters = h5_put_group(file, "Parameters");
    h5_put_integer(parameters, "ComovingIntegrationOn", 0);
    put_gigayears(parameters, b);
    h5_put_real(parameters, "GravityConstantInternal", b->gravity);
    if (b->has_kernel || b->softenings)
        h5_put_text(parameters, "SofteningKernel",
                    body_kernel_name(b->has_kernel ? b->kernel : PENTAD_NBODY_KERNEL_PLUMMER));
    for (int type = 0; b->softenings && type < BODY_TYPES; type++) {
        if (groups[type].count == 0 || !has_one_softening(&groups[type])) continue;
        const double length = groups[type].softening.least;
        h5_put_integer(parameters, cli_format("SofteningClassOfPartType%d", type), type);
        h5_put_real(parameters, cli_format("SofteningComovingClass%d", type), length);
        h5_put_real(parameters, cli_format("SofteningMaxPhysClass%d", type), length);
    }
}

enum { ROWS_AT_ONCE = 1 << 14 };

/* The bodies of one type, on their way to its group. */
typedef struct part {
    h5_object group;
    const bodies *b;
    int type;
    int64_t count;
    uint64_t *scratch; /* Three words for each of ROWS_AT_ONCE. */
} part;

/*
 * Takes `width` values of 8 bytes for each body, from `all`, where bodies are `stride` apart.
 * Without `all`, a body's value is its row, from 1.
 */
static void put_values(const part *p, const char *name, pentad_type type, const void *all,
                       int stride, int width)
{
    pentad_array block =
        pentad_array_view(p->scratch, type, width > 1 ? 2 : 1, (int64_t[]){p->count, width});
    const h5_object dataset = h5_put_dataset(p->group, name, &block);
    for (int64_t done = 0, row = 0; done < p->count; done += block.shape[0]) {
        int64_t taken = 0;
        for (; taken < ROWS_AT_ONCE && row < p->b->count; row++) {
            if (body_type(p->b, row) != p->type) continue;
            const uint64_t number = (uint64_t)row + 1;
            memcpy(p->scratch + taken++ * width,
                   all ? (const uint64_t *)all + row * stride : &number,
                   (size_t)width * sizeof *p->scratch);
        }
        block.shape[0] = taken;
        h5_put_rows(dataset, done, &block);
    }
    h5_end_dataset(dataset);
}

static void put_part(const part *p, const bodies *b, const body_group *group)
{
    put_values(p, "Coordinates", PENTAD_FLOAT64, &b->rows[0][BODY_X], BODY_COLUMNS, 3);
    put_values(p, "Velocities", PENTAD_FLOAT64, &b->rows[0][BODY_VX], BODY_COLUMNS, 3);
    put_values(p, "Masses", PENTAD_FLOAT64, &b->rows[0][BODY_M], BODY_COLUMNS, 1);
    put_values(p, "ParticleIDs", PENTAD_UINT64, b->ids, 1, 1);
    if (!has_one_softening(group)) put_values(p, "Softenings", PENTAD_FLOAT64, b->softenings, 1, 1);
    if (b->potentials) put_values(p, "Potential", PENTAD_FLOAT64, b->potentials, 1, 1);
}

bool gadget_write(const char *path, const char *name, const bodies *b)
{
    body_group groups[BODY_TYPES];
    bodies_group(b, groups);
    uint64_t *scratch = cli_alloc(ROWS_AT_ONCE, 3 * sizeof *scratch);
    h5_object file;
    if (!scratch || !h5_create(path, name, &file)) return false;

    put_header(file, b, groups);
    put_parameters(file, b, groups);
    if (bodies_have_units(b)) put_units(h5_put_group(file, "Units"), &b->units);
    for (int type = 0; type < BODY_TYPES; type++) {
        if (groups[type].count == 0) continue;
        const part p = {h5_put_group(file, cli_format("PartType%d", type)), b, type,
                        groups[type].count, scratch};
        put_part(&p, b, &groups[type]);
    }
    return h5_finish(file, name);
}

#endif
