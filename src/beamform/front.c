/* What the front end accepts, and which of its stages a plan runs. */
#include "beamform/front.h"

#include <float.h>
#include <inttypes.h>

#include "beamform/checks.h"

enum { MOST_DECIMATION = 256, MOST_STAGES = 3 };

/* Rates that are quoted to four digits are still whole multiples of each other. */
#define QUADRATURE_TOLERANCE 1e-3

/* Of the carrier. Echoes are wider unless they are said not to be. */
#define NARROW_BANDWIDTH 0.1

#define LEAST_CUT_OFF 1e-3 /* Below it float32 cannot place the filter's poles. */

/* ---- Checks ---- */

static pentad_status check_butterworth(const beamform_setup *setup)
{
    const pentad_beamform_recording *recording = &setup->recording;
    if (recording->samples <= LOW_PASS_PADDING)
        return REFUSE("traces have %" PRId64 " samples; the Butterworth filter needs %d or more",
                      recording->samples, LOW_PASS_PADDING + 1);
    const double cut_off = pentad_beamform_cut_off(recording, setup->options.decimation);
    if (cut_off >= LEAST_CUT_OFF) return PENTAD_OK;
    return REFUSE("the carrier and bandwidth give a band of %g Hz; the Butterworth filter needs a "
                  "thousandth of the sampling frequency, %g Hz, so check them, or use analytic "
                  "demodulation",
                  cut_off * recording->sampling_frequency, recording->sampling_frequency);
}

/* No filter can tell I from Q where the band lies on its own mirror image. */
static pentad_status check_mirror(const pentad_beamform_recording *recording)
{
    const double carrier = recording->center_frequency, rate = recording->sampling_frequency;
    const double room = pentad_beamform_mirror_distance(recording) * rate / carrier;
    const double stated = recording->fractional_bandwidth;
    if (room >= (stated > 0 ? fmin(stated, NARROW_BANDWIDTH) : NARROW_BANDWIDTH)) return PENTAD_OK;
    return REFUSE(
        "sampling at %g Hz folds the carrier, %g Hz, to %.3g Hz from its mirror image, so "
        "the echoes cannot be demodulated; check both, and whether the echoes are IQ or "
        "quadrature pairs",
        rate, carrier, room * carrier);
}

static pentad_status check_quadrature(const pentad_beamform_recording *recording)
{
    const double cycles = recording->center_frequency / recording->sampling_frequency;
    if (fabs(cycles - rint(cycles)) < QUADRATURE_TOLERANCE * cycles) return PENTAD_OK;
    return REFUSE("the carrier, %g Hz, is %.4g times the sampling frequency; quadrature pairs need "
                  "a whole multiple, so give the rate of pairs and the frequency that spaced them",
                  recording->center_frequency, cycles);
}

static pentad_status check_demodulation(const beamform_setup *setup)
{
    const pentad_beamform_recording *recording = &setup->recording;
    const int method = (int)setup->options.demodulation;
    if (method < 0 || method > PENTAD_BEAMFORM_DEMODULATION_NONE)
        return REFUSE("demodulation is %d, which is none of its enumerators", method);
    if (beamform_demodulates(setup) && recording->signal != PENTAD_BEAMFORM_SIGNAL_RF)
        return REFUSE("the echoes are IQ already; use no demodulation");

    const bool is_quadrature = recording->signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE;
    if (recording->center_frequency == 0 && (is_quadrature || beamform_demodulates(setup)))
        return REFUSE("center_frequency is 0; demodulation needs the carrier");
    if (is_quadrature) return check_quadrature(recording);
    if (beamform_demodulates(setup)) PENTAD_TRY(check_mirror(recording));
    return method == PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH ? check_butterworth(setup)
                                                              : PENTAD_OK;
}

static pentad_status check_decimation(const beamform_setup *setup)
{
    const int64_t decimation = setup->options.decimation;
    const int64_t most = pentad_min(MOST_DECIMATION, setup->recording.samples - 1);
    if (decimation < 1 || decimation > most)
        return REFUSE("decimation is %" PRId64 "; with traces of %" PRId64
                      " samples use 1 to %" PRId64,
                      decimation, setup->recording.samples, most);
    if (decimation > 1 && !beamform_is_complex(setup))
        return REFUSE("decimation is %" PRId64 ", and RF that is left as it is would lose its "
                      "carrier; use 1, or demodulate",
                      decimation);
    return PENTAD_OK;
}

pentad_status pentad_beamform_settle_front(beamform_setup *setup)
{
    const pentad_beamform_recording *recording = &setup->recording;
    if (setup->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_AUTO)
        setup->options.demodulation = recording->signal == PENTAD_BEAMFORM_SIGNAL_RF
                                          ? PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH
                                          : PENTAD_BEAMFORM_DEMODULATION_NONE;
    if (!(fabs(recording->offset) <= FLT_MAX))
        return REFUSE("offset is %g; use a value that float32 can hold", recording->offset);
    PENTAD_TRY(check_decimation(setup));
    PENTAD_TRY(check_demodulation(setup));

    setup->trace_samples = pentad_ceil_div(recording->samples, setup->options.decimation);
    setup->trace_frequency = recording->sampling_frequency / (double)setup->options.decimation;
    return PENTAD_OK;
}

pentad_status pentad_beamform_check_echoes(const beamform_setup *setup, const pentad_array *echoes)
{
    const bool is_iq = setup->recording.signal == PENTAD_BEAMFORM_SIGNAL_IQ;
    PENTAD_TRY(pentad_check_array(echoes, "echoes", is_iq ? PENTAD_ALL_TYPES : PENTAD_REAL_TYPES));

    const int64_t samples = setup->recording.samples;
    const int parts = pentad_type_is_complex(echoes->type) ? 1 : beamform_recorded_parts(setup);
    if (parts == 2 && echoes->rank == 4 && echoes->shape[3] != 2 * samples)
        return REFUSE("echoes is of type %s, with %" PRId64 " values in a trace; use %s%" PRId64
                      " for %" PRId64 " pairs of I and Q",
                      pentad_type_name(echoes->type), echoes->shape[3],
                      is_iq ? "complex64 or complex128, or " : "", 2 * samples, samples);
    const int64_t shape[] = {PENTAD_ANY_LENGTH, setup->transmits.count, setup->probe.elements,
                             parts * samples};
    return pentad_check_shape(echoes, "echoes", 4, shape);
}

/* ---- The chain ---- */

typedef struct step {
    beamform_stage *stage;
    int64_t trace_floats; /* That it writes. */
} step;

static bool needs_levelling(const pentad_call *call, const beamform_setup *setup,
                            const pentad_beamform_front_kernels *kernels,
                            const beamform_frames *echoes)
{
    if (setup->recording.offset != 0 || setup->options.remove_mean) return true;
    if (echoes->type != PENTAD_FLOAT32)
        return !(echoes->type == PENTAD_INT16 && kernels->butterworth_reads_int16 &&
                 setup->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH);

    /* The GPU loads pairs whole, and a caller's may be aligned only to a component. */
    return call->memory == PENTAD_DEVICE &&
           (uintptr_t)echoes->data % (beamform_recorded_parts(setup) * sizeof(float)) != 0;
}

/* Lists the stages after `level`, and gives their number. */
static int list_filters(const beamform_setup *setup, const pentad_beamform_front_kernels *kernels,
                        step *steps)
{
    const int64_t all = 2 * setup->recording.samples, kept = 2 * setup->trace_samples;
    if (setup->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH) {
        steps[0] = (step){kernels->butterworth, kept};
        return 1;
    }
    int count = 0;
    if (setup->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_ANALYTIC)
        steps[count++] = (step){kernels->analytic, all};
    else if (setup->recording.signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE)
        steps[count++] = (step){kernels->quadrature, all};
    if (setup->options.decimation > 1) steps[count++] = (step){kernels->decimate, kept};
    return count;
}

const float *pentad_beamform_traces(pentad_call *call, const pentad_beamform *plan,
                                    const pentad_beamform_front_kernels *kernels,
                                    beamform_frames echoes, float *to)
{
    const beamform_setup *setup = &plan->setup;
    step steps[MOST_STAGES] = {
        {kernels->level, beamform_recorded_parts(setup) * setup->recording.samples}};
    const int end = 1 + list_filters(setup, kernels, steps + 1);
    const bool only_copies = to && end == 1;
    const int first = only_copies || needs_levelling(call, setup, kernels, &echoes) ? 0 : 1;

    for (int k = first; k < end; k++) {
        const int64_t floats = echoes.count * beamform_frame_traces(setup) * steps[k].trace_floats;
        float *next = to && k == end - 1 ? to : pentad_call_scratch(call, floats, sizeof *next);
        const pentad_span whole =
            pentad_narrow_progress(call->ctx, (double)(k - first) / (end - first),
                                   (double)(k + 1 - first) / (end - first));
        if (call->status == PENTAD_OK) call->status = steps[k].stage(call, plan, &echoes, next);
        call->ctx->progress_span = whole;
        echoes = (beamform_frames){next, PENTAD_FLOAT32, echoes.count};
    }
    return echoes.data;
}

const float *pentad_beamform_exact_traces(pentad_call *call, const pentad_beamform *plan,
                                          const pentad_array *frame)
{
    const pentad_type type =
        pentad_type_is_complex(frame->type) ? PENTAD_COMPLEX64 : PENTAD_FLOAT32;
    const beamform_frames echoes = {pentad_call_input(call, frame, type), PENTAD_FLOAT32, 1};
    return pentad_beamform_traces(call, plan, &pentad_beamform_front_kernels_reference, echoes,
                                  NULL);
}
