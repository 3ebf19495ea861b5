/* A Verasonics workspace's TX and TW. The delays are what was sent, so they alone give the wave. */
#include <math.h>

#include "beamform/readers/verasonics.h"

typedef struct wave {
    bool fires;
    double *delays, *weights; /* For each element, in seconds and NaN if it is idle. */
    double first_delay, peak;
} wave;

static bool read_wave(const workspace *w, int64_t index, wave *out)
{
    const int64_t elements = w->source->probe.elements;
    const tree_node tx = tree_item(tree_find(w->root, "TX"), index);
    const tree_node delay = tree_find(tx, "Delay");
    *out = (wave){.delays = out->delays, .weights = out->weights, .first_delay = INFINITY};
    if (index < 0) return true;
    if (delay.kind == TREE_ABSENT && !(w->hints->overridden & STATES_WAVES))
        return tree_fail(&delay, "is missing; save TX too, or give --angles");

    int64_t *columns = cli_alloc(elements, sizeof *columns);
    if (!columns || !verasonics_connect(w, tx, columns) ||
        !verasonics_spread(w, tree_find(tx, "Apod"), columns, out->weights) ||
        !verasonics_spread(w, delay, columns, out->delays))
        return false;
    for (int64_t e = 0; e < elements; e++) {
        out->weights[e] = fabs(out->weights[e]);
        out->delays[e] = out->weights[e] == 0 ? NAN : out->delays[e] / w->frequency;
        out->first_delay = fmin(out->first_delay, out->delays[e]);
        out->fires |= out->weights[e] != 0;
    }

    /* Each element may have a waveform, and so a peak, of its own. */
    const tree_node pulse =
        tree_item(tree_find(w->root, "TW"), verasonics_integer(tx, "waveform", 1, 1) - 1);
    const pentad_array peaks = tree_values(tree_find(pulse, "peak"));
    out->peak = peaks.data ? 0 : NAN;
    for (int64_t k = 0; peaks.data && k < pentad_array_count(&peaks); k++)
        out->peak = fmax(out->peak, ((const double *)peaks.data)[k] / w->frequency);
    return tree_is_sound();
}

/* The wave that was sent later is sampled earlier in its own time, so its samples go first. */
static bool order_pair(workspace *w, int64_t transmit, wave *scratch)
{
    const acquisition *pair = w->acquisitions + 2 * transmit;
    if (!read_wave(w, pair[0].tx, scratch)) return false;
    const double first = scratch->first_delay;
    if (!read_wave(w, pair[1].tx, scratch)) return false;
    for (int64_t k = 2 * transmit; scratch->first_delay > first && k < w->count;
         k += w->count / w->repeats) {
        const acquisition earlier = w->acquisitions[k];
        w->acquisitions[k] = w->acquisitions[k + 1];
        w->acquisitions[k + 1] = earlier;
    }
    return true;
}

bool verasonics_read_waves(workspace *w)
{
    source *out = w->source;
    pentad_beamform_transmits *to = &out->transmits;
    const int64_t elements = out->probe.elements, count = to->count;
    pentad_beamform_wave_kind *kinds = cli_alloc(count, sizeof *kinds);
    double *delays = cli_alloc(count * elements, sizeof *delays);
    double *weights = cli_alloc(count * elements, sizeof *weights);
    double *offsets = cli_alloc(count, sizeof *offsets);
    if (!kinds || !delays || !weights || !offsets) return false;

    /* Acquisition starts after the round trip to startDepth. */
    out->recording.start_time = 2 * w->acquisitions->start_depth / w->frequency;
    bool lacks_peak = false;
    for (int64_t t = 0; t < count; t++) {
        const cli_arena_mark mark = cli_mark();
        const acquisition *a = &w->acquisitions[t * w->interleave];
        wave sent = {.delays = delays + t * elements, .weights = weights + t * elements};
        if ((w->interleave == 2 && !order_pair(w, t, &sent)) || !read_wave(w, a->tx, &sent))
            return false;
        cli_release_to(mark);

        lacks_peak |= sent.fires && isnan(sent.peak);
        const double peak = sent.fires && !isnan(sent.peak) ? sent.peak : 0;
        if (t == 0) to->pulse_delay = peak;
        kinds[t] = sent.fires ? PENTAD_BEAMFORM_WAVE_DELAYS : PENTAD_BEAMFORM_WAVE_TABLE;
        offsets[t] = (peak - to->pulse_delay) +
                     (out->recording.start_time - 2 * a->start_depth / w->frequency);

        /* Sound that starts in the tissue crosses the lens once. */
        if (!sent.fires && !(w->hints->overridden & STATES_WAVES))
            offsets[t] -= out->probe.lens_delay / 2;
        if (offsets[t] != 0) to->time_offsets = offsets;
        if (kinds[t] != kinds[0]) to->kinds = kinds;
    }
    if (lacks_peak)
        report_note("the file has no TW.peak, so echoes lie too deep by the pulse's time to its "
                    "peak; --pulse-delay gives it");
    if (to->kinds)
        report_note("some acquisitions only listen, and are summed as photoacoustic; --transmits "
                    "leaves them out");
    to->kind = kinds[0];
    to->delays = delays;
    to->apodization = to->kinds || to->kind == PENTAD_BEAMFORM_WAVE_DELAYS ? weights : NULL;
    out->states |= STATES_WAVES | STATES_CLOCK | STATES_T0;
    return true;
}
