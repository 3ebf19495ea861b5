#include "beamform/uff_writer.h"

#include "formats/h5.h"

#ifndef PENTAD_HAVE_HDF5

uff_writer *uff_begin_images(const uff_target *target, const pentad_beamform_grid *grid,
                             const pentad_beamform_recording *recording)
{
    (void)grid, (void)recording;
    h5_start(target->name);
    return NULL;
}

uff_writer *uff_begin_echoes(const uff_target *target, const pentad_beamform_probe *probe,
                             const pentad_beamform_transmits *transmits,
                             const pentad_beamform_recording *recording,
                             const pentad_beamform_grid *grid)
{
    (void)probe, (void)transmits;
    return uff_begin_images(target, grid, recording);
}

bool uff_append(uff_writer *writer, const pentad_array *values)
{
    (void)writer, (void)values;
    return false;
}

bool uff_finish(uff_writer *writer)
{
    (void)writer;
    return false;
}

#else

#include <inttypes.h>
#include <string.h>

#include "beamform/grids.h"
#include "beamform/settings.h"
#include "beamform/uff_objects.h"

struct uff_writer {
    uff_target target;
    hid_t file;
    hid_t parts[2]; /* Of the data: real, and perhaps imaginary. */
    int rank;
    hsize_t frame_shape[4];
    int64_t frame_values, values_taken;
    int64_t depths;    /* Of an image, which is stored with that axis fastest; 1 for echoes. */
    float *buffers[2]; /* For the parts of a frame. The first serves both if it comes whole. */
};

static bool check(const uff_writer *w)
{
    return cli_exit_status() != CLI_EXIT_FAILED &&
           (!h5_fault() || cli_fail("%s: cannot be written: %s", w->target.name, h5_fault()));
}

static void abandon(void *object)
{
    const uff_writer *w = object;
    if (w->file >= 0) H5Fclose(w->file);
}

static uff_writer *begin(const uff_target *target)
{
    uff_writer *w = cli_alloc(1, sizeof *w);
    if (!w || !h5_start(target->name)) return NULL;
    const hid_t access = h5_file_access();
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    *w = (uff_writer){.target = *target, .depths = 1};
    w->file = H5Fcreate(target->path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    h5_put_text(w->file, "version", "v1.2.0");
    return cli_defer(abandon, w) && check(w) ? w : NULL;
}

static void put_pulse(hid_t parent, const pentad_beamform_recording *recording)
{
    if (recording->center_frequency == 0) return;
    const hid_t pulse = uff_put_object(parent, "pulse", "uff.pulse", 1);
    uff_put_number(pulse, "center_frequency", recording->center_frequency);
    if (recording->bandwidth > 0)
        uff_put_number(pulse, "fractional_bandwidth", recording->bandwidth);
    H5Gclose(pulse);
}

/* MATLAB drops the leading axes of length 1, down to two. Closes `parent`. */
static uff_writer *begin_data(uff_writer *w, hid_t parent, int64_t waves, int64_t channels,
                              int64_t length)
{
    hsize_t whole[] = {(hsize_t)w->target.frames, (hsize_t)waves, (hsize_t)channels,
                       (hsize_t)length};
    w->rank = whole[0] > 1 ? 4 : whole[1] > 1 ? 3 : 2;
    memcpy(w->frame_shape, whole, sizeof whole);
    w->frame_shape[0] = 1;
    uff_dataset d = {"data", "single", H5T_IEEE_F32LE, w->rank, whole + 4 - w->rank};
    if (w->target.is_complex) {
        const hid_t pair = H5Gcreate2(parent, "data", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        h5_put_text(pair, "class", "single");
        h5_put_text(pair, "name", "data");
        uff_put_flag(pair, "complex", true);
        for (int part = 0; part < 2; part++) {
            d.name = part ? "imag" : "real";
            w->parts[part] = uff_create(pair, d);
        }
        H5Gclose(pair);
    } else {
        w->parts[0] = uff_create(parent, d);
    }
    H5Gclose(parent);
    w->frame_values = waves * channels * length;
    w->buffers[0] = cli_alloc(w->frame_values, sizeof(float));
    return check(w) ? w : NULL;
}

uff_writer *uff_begin_images(const uff_target *target, const pentad_beamform_grid *grid,
                             const pentad_beamform_recording *recording)
{
    uff_writer *w = begin(target);
    if (!w) return NULL;
    const hid_t images = uff_put_object(w->file, "beamformed_data", "uff.beamformed_data", 1);
    uff_put_scan(images, grid);
    if (target->frame_rate > 0) uff_put_number(images, "frame_rate", target->frame_rate);

    /* The images keep their carrier along z. Doppler needs the sound speed, which UFF lacks here.
     */
    uff_put_number(images, "modulation_frequency", 0);
    if (recording) {
        put_pulse(images, recording);
        uff_put_number(images, "sound_speed", recording->sound_speed);
    }
    int64_t shape[3];
    grid_shape(grid, shape);
    w->depths = shape[0];
    return begin_data(w, images, 1, 1, grid_pixels(grid));
}

static bool check_describable(const uff_target *target, const uff_acquisition *a)
{
    const pentad_beamform_signal signal = a->recording->signal;
    if (signal != (target->is_complex ? PENTAD_BEAMFORM_SIGNAL_IQ : PENTAD_BEAMFORM_SIGNAL_RF))
        return cli_fail("%s: UFF holds RF or complex IQ, not pairs; write .npy", target->name);
    for (int64_t t = 0; t < a->transmits->count; t++) {
        const pentad_beamform_wave_kind kind = wave_kind(a->transmits, t);
        if (kind == PENTAD_BEAMFORM_WAVE_DELAYS || kind == PENTAD_BEAMFORM_WAVE_TABLE)
            return cli_fail("%s: UFF cannot describe a wave by its delays or a table; give its "
                            "angle or source, or write .npy",
                            target->name);
    }
    return true;
}

uff_writer *uff_begin_echoes(const uff_target *target, const pentad_beamform_probe *probe,
                             const pentad_beamform_transmits *transmits,
                             const pentad_beamform_recording *recording,
                             const pentad_beamform_grid *grid)
{
    uff_acquisition a = {probe, transmits, recording,
                         cli_alloc(3 * probe->elements, sizeof(double)),
                         cli_alloc(3 * probe->elements, sizeof(double))};
    if (!a.positions || !a.normals || !check_describable(target, &a) ||
        !cli_check(pentad_beamform_probe_elements(probe, a.positions, a.normals), target->name))
        return NULL;
    uff_writer *w = begin(target);
    if (!w) return NULL;
    if (grid) uff_put_scan(w->file, grid);

    const hid_t echoes = uff_put_object(w->file, "channel_data", "uff.channel_data", 1);
    uff_put_number(echoes, "sampling_frequency", recording->sampling_frequency);
    uff_put_number(echoes, "initial_time", recording->start_time);
    uff_put_number(echoes, "sound_speed", recording->sound_speed);
    uff_put_number(echoes, "modulation_frequency",
                   target->is_complex ? recording->center_frequency : 0);
    if (target->frame_rate > 0)
        uff_put_number(echoes, "PRF", target->frame_rate * (double)transmits->count);
    put_pulse(echoes, recording);
    uff_put_probe(echoes, &a);
    uff_put_sequence(echoes, &a);
    return begin_data(w, echoes, transmits->count, probe->elements, recording->samples);
}

static void write_buffer(const uff_writer *w, hid_t part, const float *buffer)
{
    const hsize_t start[4] = {(hsize_t)(w->values_taken / w->frame_values)};
    const hsize_t *shape = w->frame_shape + 4 - w->rank;
    const hid_t space = H5Dget_space(part), frame = H5Screate_simple(w->rank, shape, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, shape, NULL);
    H5Dwrite(part, H5T_NATIVE_FLOAT, frame, space, H5P_DEFAULT, buffer);
    H5Sclose(frame);
    H5Sclose(space);
}

/* Puts `count` values, `width` apart, where UFF has the next ones. */
static void transpose(const uff_writer *w, const float *from, int width, int64_t count, float *to)
{
    const int64_t lines = w->frame_values / w->depths, first = w->values_taken % w->frame_values;
    for (int64_t k = 0, depth = first / lines, line = first % lines; k < count; k++) {
        to[line * w->depths + depth] = from[k * width];
        if (++line == lines) line = 0, depth++;
    }
}

static bool add_to_frame(uff_writer *w, pentad_array values)
{
    const int width = 1 + w->target.is_complex;
    const int64_t count = values.shape[0];
    const bool is_whole = count == w->frame_values;
    if (width == 2 && !is_whole && !w->buffers[1])
        w->buffers[1] = cli_alloc(w->frame_values, sizeof(float));
    const cli_arena_mark mark = cli_mark();
    if (!check(w) ||
        !cli_array_as(&values, width == 2 ? PENTAD_COMPLEX64 : PENTAD_FLOAT32, &values))
        return false;
    for (int part = 0; part < width; part++) {
        float *buffer = w->buffers[is_whole ? 0 : part];
        transpose(w, (const float *)values.data + part, width, count, buffer);
        if ((w->values_taken + count) % w->frame_values == 0)
            write_buffer(w, w->parts[part], buffer);
    }
    w->values_taken += count;
    cli_release_to(mark);
    return true;
}

bool uff_append(uff_writer *w, const pentad_array *values)
{
    for (pentad_array run = pixel_run(values); run.shape[0] > 0;)
        if (!add_to_frame(w, pixel_run_take(&run, w->values_taken, w->frame_values))) return false;
    return check(w);
}

bool uff_finish(uff_writer *w)
{
    for (int part = 0; part <= w->target.is_complex; part++) H5Dclose(w->parts[part]);
    H5Fclose(w->file);
    w->file = H5I_INVALID_HID;
    const int64_t written = w->values_taken / w->frame_values;
    return check(w) &&
           (written == w->target.frames || cli_fail("%s: got %" PRId64 " of its %" PRId64 " frames",
                                                    w->target.name, written, w->target.frames));
}

#endif
