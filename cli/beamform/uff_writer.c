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

#include "beamform/settings.h"
#include "beamform/uff_data.h"

struct uff_writer {
    uff_target target;
    hid_t file;
    uff_data *data;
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
    const hid_t creation = h5_without_times(H5P_FILE_CREATE), access = h5_file_access();
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    H5Pset_sieve_buf_size(access, 0); /* It would read and write 64 kB for each short run. */
    *w = (uff_writer){.target = *target};
    w->file = H5Fcreate(target->path, H5F_ACC_TRUNC, creation, access);
    H5Pclose(access);
    H5Pclose(creation);
    h5_put_text(w->file, "version", "v1.2.0");
    return cli_defer(abandon, w) && check(w) ? w : NULL;
}

static void put_pulse(hid_t parent, const pentad_beamform_recording *recording)
{
    if (recording->center_frequency == 0) return;
    const hid_t pulse = uff_put_object(parent, "pulse", "uff.pulse", 1);
    uff_put_number(pulse, "center_frequency", recording->center_frequency);
    if (recording->fractional_bandwidth > 0)
        uff_put_number(pulse, "fractional_bandwidth", recording->fractional_bandwidth);
    H5Gclose(pulse);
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
    w->data = uff_data_of_images(images, target, grid);
    H5Gclose(images);
    return check(w) ? w : NULL;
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
    w->data =
        uff_data_of_echoes(echoes, target, transmits->count, probe->elements, recording->samples);
    H5Gclose(echoes);
    return check(w) ? w : NULL;
}

bool uff_append(uff_writer *w, const pentad_array *values)
{
    return uff_data_append(w->data, values) && check(w);
}

bool uff_finish(uff_writer *w)
{
    const int64_t written = uff_data_close(w->data);
    H5Fclose(w->file);
    w->file = H5I_INVALID_HID;
    return check(w) &&
           (written == w->target.frames || cli_fail("%s: got %" PRId64 " of its %" PRId64 " frames",
                                                    w->target.name, written, w->target.frames));
}

#endif
