/**
 * Ultrasound delay-and-sum: from the echoes that a probe recorded to images.
 *
 * x runs along the array from its centre and z is depth. Units are SI, and angles are radians.
 * For each frame, a pixel is the sum over transmits and over the elements in its aperture of
 *
 *     trace((tau - start_time) sampling_frequency) exp(2 pi i center_frequency tau)
 *
 * where tau is the time from the transmit's zero, by way of the pixel, to the element. Traces are
 * interpolated linearly, and count as zero before their first sample and from their last. Real
 * traces that are not demodulated have no phase factor. The sum is not normalised.
 *
 * Fill each struct with its init call, then set the fields that have no default.
 */
#ifndef PENTAD_BEAMFORM_H
#define PENTAD_BEAMFORM_H

#include <pentad/core.h>

/* ---- The probe ---- */

typedef enum pentad_beamform_probe_kind {
    PENTAD_BEAMFORM_PROBE_LINEAR = 0 /**< Element e is at x = (e - (elements - 1) / 2) pitch. */
} pentad_beamform_probe_kind;

typedef struct pentad_beamform_probe {
    size_t size;
    pentad_beamform_probe_kind kind; /**< Default: linear. */
    int64_t elements;                /**< 1 to 65,536. */
    double pitch;                    /**< From the centre of one element to the next. */
} pentad_beamform_probe;

PENTAD_API void pentad_beamform_probe_init(pentad_beamform_probe *probe, size_t size);

/* ---- The waves that it sends for each frame ---- */

typedef enum pentad_beamform_wave_kind { PENTAD_BEAMFORM_WAVE_PLANE = 0 } pentad_beamform_wave_kind;

/** The moment that is a transmit's time zero. The wrong one blurs a compound image. */
typedef enum pentad_beamform_clock {
    PENTAD_BEAMFORM_CLOCK_FIRST_FIRE = 0, /**< The earliest element fires: MUST, Verasonics. */
    PENTAD_BEAMFORM_CLOCK_ORIGIN = 1      /**< The wavefront passes (0, 0): UFF, PICMUS. */
} pentad_beamform_clock;

typedef struct pentad_beamform_transmits {
    size_t size;
    pentad_beamform_wave_kind kind; /**< Default: plane. */
    pentad_beamform_clock clock;    /**< Default: first fire. */
    int64_t count;                  /**< 1 to 65,536. Default: 1. */

    /** Each is NULL, the default, for zeros, or points to `count` values on the host. */
    const double *angles;       /**< Within a right angle of z. A positive one steers to +x. */
    const double *time_offsets; /**< How much later the wave is than `clock` says. */
} pentad_beamform_transmits;

PENTAD_API void pentad_beamform_transmits_init(pentad_beamform_transmits *transmits, size_t size);

/* ---- What it records ---- */

typedef enum pentad_beamform_signal {
    PENTAD_BEAMFORM_SIGNAL_RF = 0, /**< Real, and free of any constant offset. */
    PENTAD_BEAMFORM_SIGNAL_IQ = 1  /**< Mixed by exp(-2 pi i center_frequency t), where t is
                                        start_time at the first sample. */
} pentad_beamform_signal;

typedef struct pentad_beamform_recording {
    size_t size;
    pentad_beamform_signal signal; /**< Default: RF. */
    int64_t samples;               /**< In each trace; 2 or more. */
    double sampling_frequency;
    double center_frequency; /**< The true carrier, even above half the sampling frequency. It may
                                  be 0, the default, where the plan does not demodulate. */
    double bandwidth;        /**< As a fraction of the carrier. Default: 0, for unknown. */
    double start_time;       /**< Of each trace's first sample. Default: 0. */
    double sound_speed;      /**< Default: 1540. */
} pentad_beamform_recording;

PENTAD_API void pentad_beamform_recording_init(pentad_beamform_recording *recording, size_t size);

/* ---- The pixels ---- */

typedef enum pentad_beamform_grid_kind {
    PENTAD_BEAMFORM_GRID_CARTESIAN = 0
} pentad_beamform_grid_kind;

/** `count` equally spaced positions, both ends included. A single one lies at `first`. */
typedef struct pentad_beamform_axis {
    double first, last; /**< first <= last. */
    int64_t count;
} pentad_beamform_axis;

typedef struct pentad_beamform_grid {
    size_t size;
    pentad_beamform_grid_kind kind; /**< Default: Cartesian. */
    pentad_beamform_axis x, z;      /**< No depth is negative. */
} pentad_beamform_grid;

PENTAD_API void pentad_beamform_grid_init(pentad_beamform_grid *grid, size_t size);

/* ---- The plan ---- */

typedef enum pentad_beamform_demodulation {
    PENTAD_BEAMFORM_DEMODULATION_AUTO = 0, /**< Butterworth for RF, and none for IQ. */

    /**
     * As MUST's rf2iq: mix down, filter forwards and backwards with a fifth-order low-pass, and
     * double. The cut-off is half the bandwidth or, if that is unknown, the lesser of the carrier
     * and a quarter of the sampling frequency. Needs 19 samples or more.
     */
    PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH = 1,

    /** The analytic signal, by the Fourier transform of the whole trace, mixed down. */
    PENTAD_BEAMFORM_DEMODULATION_ANALYTIC = 2,

    PENTAD_BEAMFORM_DEMODULATION_NONE = 3 /**< RF then gives real images. */
} pentad_beamform_demodulation;

typedef struct pentad_beamform_options {
    size_t size;

    /** An element counts where |x - its x| <= z / (2 f_number), or always if 0. Default: 1.5. */
    double f_number;

    pentad_beamform_demodulation demodulation; /**< Default: auto. */

    /**
     * PENTAD_FLOAT32, the default, or PENTAD_FLOAT16, which rounds samples and weights to float16
     * and sums in float32. Each frame is scaled first, so the size of the data does not matter.
     * It is faster from about eight frames a call, for complex images. Only the GPU has it, and
     * not where a pixel's echoes reach its elements hundreds of periods apart. Otherwise
     * float32 serves: see pentad_beamform_describe().
     */
    pentad_type precision;

    /** What the `auto` back end should expect. Neither limits what the plan accepts. */
    pentad_memory expected_memory; /**< Where the echoes will be. Default: the host. */
    int64_t expected_frames;       /**< Over the plan's whole life. Default: 1. */
} pentad_beamform_options;

PENTAD_API void pentad_beamform_options_init(pentad_beamform_options *options, size_t size);

typedef struct pentad_beamform pentad_beamform;

/**
 * Prepares to form images. All that the structs hold and point to is copied, and `options` may be
 * NULL. `ctx` outlives the plan. A grid that no recorded echo reaches is refused. On failure
 * `*out` is NULL.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_beamform_create(pentad_context *ctx,
                                                const pentad_beamform_probe *probe,
                                                const pentad_beamform_transmits *transmits,
                                                const pentad_beamform_recording *recording,
                                                const pentad_beamform_grid *grid,
                                                const pentad_beamform_options *options,
                                                pentad_beamform **out);

/** Frees the plan. NULL is allowed. */
PENTAD_API void pentad_beamform_destroy(pentad_beamform *plan);

/** What a plan has settled. No field is `auto`. */
typedef struct pentad_beamform_info {
    size_t size;
    pentad_backend backend;
    pentad_type precision; /**< Float16, float32, or float64 on the reference. */
    pentad_beamform_demodulation demodulation;
    pentad_type image_type; /**< Complex64, or float32 for RF that is not demodulated. */
} pentad_beamform_info;

/** `size` is sizeof *info. */
PENTAD_API pentad_status pentad_beamform_describe(const pentad_beamform *plan,
                                                  pentad_beamform_info *info, size_t size);

/**
 * Demodulates, delays and sums any number of frames, compounding the transmits coherently.
 *
 * `echoes` is (frames, transmits, elements, samples): of any real type for RF, or either complex
 * type for IQ, and rounded to float32. `images` is (frames, z, x), of the plan's image type or
 * its 64-bit form, and does not overlap `echoes`. A sample that is not finite may spoil any pixel
 * of its own frame, but no other frame. The same call gives the same bits on any number of threads.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY, PENTAD_ERROR_DEVICE or
 *         PENTAD_ERROR_CANCELLED.
 */
PENTAD_API pentad_status pentad_beamform_image(pentad_beamform *plan, const pentad_array *echoes,
                                               const pentad_array *images);

/**
 * Checks `images` against the float64 reference, demodulation included: every pixel of a small
 * job, else a seeded sample of frames and pixels.
 *
 * The error is the RMS difference over the reference's RMS, in the frame where that is largest.
 * The bound is 10^-3.5 (-70 dB), or 10^-3 (-60 dB) if the plan runs in float16. `worst` is that
 * frame's most different pixel, counted through (frames, z, x). A pixel with a term within
 * rounding of the edge of its aperture or of the recording is skipped and counted.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_beamform_image_verify(pentad_beamform *plan,
                                                      const pentad_array *echoes,
                                                      const pentad_array *images,
                                                      pentad_verification *report);

#endif
