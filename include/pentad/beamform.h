/**
 * Ultrasound delay-and-sum: from the echoes that a probe recorded to images, and on to Doppler.
 *
 * x runs along the array from its centre, y across it, and z is depth. Units are SI, and angles
 * are radians. For each frame, a pixel is the weighted sum over transmits and elements of
 *
 *     trace((tau - start_time) sampling_frequency) exp(2 pi i center_frequency tau)
 *
 * where tau is the time from the transmit's zero, by way of the pixel, to the element, plus the
 * lens's and the pulse's delays. A term counts if it lies from the first sample to just before the
 * last. Real traces that are not demodulated have no phase factor. The sum is not normalised.
 *
 * Fill each struct with its init call, then set the fields that have no default. What they point
 * to is on the host, and a point or direction is three values: x, y and z.
 */
#ifndef PENTAD_BEAMFORM_H
#define PENTAD_BEAMFORM_H

#include <pentad/core.h>

/* ---- The probe ---- */

typedef enum pentad_beamform_probe_kind {
    /** Linear or phased: element e is at x = (e - (elements - 1) / 2) pitch. */
    PENTAD_BEAMFORM_PROBE_LINEAR = 0,

    /** The same, bent round (0, 0, -radius) so that its middle stays at the origin. */
    PENTAD_BEAMFORM_PROBE_CONVEX = 1,

    /** `rows` linear arrays, centred on the origin. Elements are numbered along x first. */
    PENTAD_BEAMFORM_PROBE_MATRIX = 2,

    PENTAD_BEAMFORM_PROBE_CUSTOM = 3 /**< `positions` and `normals`. */
} pentad_beamform_probe_kind;

#define PENTAD_BEAMFORM_SENSITIVITIES 101

typedef struct pentad_beamform_probe {
    size_t size;
    pentad_beamform_probe_kind kind; /**< Default: linear. */
    int64_t elements;                /**< In all; 1 to 65,536. */
    double pitch;                    /**< From the centre of one element to the next. */
    double radius;                   /**< Convex. */
    int64_t rows;                    /**< Matrix: a divisor of `elements`. Default: 1. */
    double row_pitch;                /**< Matrix. Default: 0, for `pitch`. */
    const double *positions;         /**< Custom: (elements, 3). */
    const double *normals;           /**< Custom: (elements, 3) of any length, or NULL for +z. */

    /**
     * An element's response at 101 equally spaced angles from its normal, -pi / 2 to pi / 2, which
     * weighs its echoes. The two sides are averaged. Default: NULL, for 1 all round.
     */
    const double *sensitivity;

    double lens_delay; /**< What the lens adds to an echo's time, there and back. Default: 0. */
} pentad_beamform_probe;

PENTAD_API void pentad_beamform_probe_init(pentad_beamform_probe *probe, size_t size);

/** Writes where the elements are and where they face, as (elements, 3). Either may be NULL. */
PENTAD_API pentad_status pentad_beamform_probe_elements(const pentad_beamform_probe *probe,
                                                        double *positions, double *normals);

/* ---- The waves that it sends for each frame ---- */

typedef enum pentad_beamform_wave_kind {
    PENTAD_BEAMFORM_WAVE_PLANE = 0,     /**< Steered by `angles` and `elevations`. */
    PENTAD_BEAMFORM_WAVE_DIVERGING = 1, /**< From `sources`, behind the array. */

    /**
     * Onto `sources`. The wavefront flattens through the focus, as a real beam's does, and a pixel
     * is weighed by its place in the beam: 0 outside it.
     */
    PENTAD_BEAMFORM_WAVE_FOCUSED = 2,

    /** Synthetic aperture: one of the `firing_elements` alone. */
    PENTAD_BEAMFORM_WAVE_ELEMENT = 3,

    /**
     * The elements fire at `delays`. Delays that make a plane, diverging or focused wave are taken
     * as that wave; for any others a pixel's time is the first arrival.
     */
    PENTAD_BEAMFORM_WAVE_DELAYS = 4,

    /**
     * The wave reaches each pixel at `times`. If that is NULL it reaches all at time zero, as light
     * does in photoacoustics.
     */
    PENTAD_BEAMFORM_WAVE_TABLE = 5
} pentad_beamform_wave_kind;

/**
 * The moment that is the time zero of a plane, diverging, focused or element's wave. The wrong one
 * blurs a compound image. Delays and tables bring their own zero.
 */
typedef enum pentad_beamform_clock {
    PENTAD_BEAMFORM_CLOCK_FIRST_FIRE = 0, /**< The earliest element fires: MUST, Verasonics. */
    PENTAD_BEAMFORM_CLOCK_ORIGIN = 1      /**< The wavefront passes (0, 0, 0): UFF, PICMUS. */
} pentad_beamform_clock;

/** Every pointer is NULL by default. One that no wave's kind uses is ignored. */
typedef struct pentad_beamform_transmits {
    size_t size;
    pentad_beamform_wave_kind kind; /**< Default: plane. */
    pentad_beamform_clock clock;    /**< Default: first fire. */
    int64_t count;                  /**< 1 to 65,536. Default: 1. */

    const pentad_beamform_wave_kind *kinds; /**< (count), for a mixed sequence; overrides `kind`. */

    /** (count) each, within a right angle of z; positive steers to +x, or +y. NULL is zeros. */
    const double *angles, *elevations;

    const double *sources;          /**< (count, 3). */
    const int64_t *firing_elements; /**< (count). NULL is 0, 1, 2... */
    const double *delays;           /**< (count, elements). NaN marks an idle element. */

    /**
     * (count, elements): how strongly each fires, and 0 if it is idle. The firing elements set the
     * first-fire clock, and the width and direction of a focused beam. NULL is ones.
     */
    const double *apodization;

    const double *times; /**< (count, pixels). */

    /** (count, pixels), for any kind: each transmit's weight in each pixel, in place of its own. */
    const double *weights;

    const double *time_offsets; /**< (count): how much later each wave is than that. NULL is 0. */
    double pulse_delay; /**< From the start of the pulse to its envelope's peak. Default: 0. */
} pentad_beamform_transmits;

PENTAD_API void pentad_beamform_transmits_init(pentad_beamform_transmits *transmits, size_t size);

/* ---- What it records ---- */

typedef enum pentad_beamform_signal {
    PENTAD_BEAMFORM_SIGNAL_RF = 0, /**< Real. */

    /**
     * Mixed by exp(-2 pi i center_frequency t), where t is start_time at the first sample. Complex,
     * or of a real type such as int16 with I and Q in turn, in traces of twice `samples`.
     */
    PENTAD_BEAMFORM_SIGNAL_IQ = 1,

    /**
     * Pairs of RF samples a quarter of the carrier's period apart, as in Verasonics' BS100BW and
     * BS50BW modes. `samples` and `sampling_frequency` count pairs, and the carrier is a whole
     * multiple of that frequency. Real, in traces of twice `samples`.
     */
    PENTAD_BEAMFORM_SIGNAL_QUADRATURE = 2
} pentad_beamform_signal;

typedef struct pentad_beamform_recording {
    size_t size;
    pentad_beamform_signal signal; /**< Default: RF. */
    int64_t samples;               /**< In each trace; 2 or more. */
    double sampling_frequency;
    double center_frequency; /**< The true carrier, even above half the sampling frequency. It may
                                  be 0, the default, where the plan does not demodulate. */
    double fractional_bandwidth; /**< Of the carrier, up to 2. Default: 0, for unknown. */
    double start_time;           /**< Of each trace's first sample. Default: 0. */
    double sound_speed;          /**< 20 to 30,000. Default: 1540. */
    double offset;               /**< The value of silence, such as 128 in uint8. Default: 0. */
} pentad_beamform_recording;

PENTAD_API void pentad_beamform_recording_init(pentad_beamform_recording *recording, size_t size);

/* ---- The pixels ---- */

typedef enum pentad_beamform_grid_kind {
    PENTAD_BEAMFORM_GRID_CARTESIAN = 0, /**< An image is (z, x), or (z, y, x) if y has a count. */
    PENTAD_BEAMFORM_GRID_SECTOR = 1,    /**< (range, azimuth), in the plane y = apex[1]. */
    PENTAD_BEAMFORM_GRID_POINTS = 2,    /**< (point_count). */
    PENTAD_BEAMFORM_GRID_AUTO = 3       /**< Only for pentad_beamform_complete_grid(). */
} pentad_beamform_grid_kind;

/** `count` equally spaced positions, both ends included. A single one lies at `first`. */
typedef struct pentad_beamform_axis {
    double first, last; /**< first <= last. */
    int64_t count;
} pentad_beamform_axis;

typedef struct pentad_beamform_grid {
    size_t size;
    pentad_beamform_grid_kind kind; /**< Default: Cartesian. */
    pentad_beamform_axis x, y, z;

    /** A sector's pixel is at apex + range (sin azimuth, 0, cos azimuth). */
    pentad_beamform_axis azimuth, range;

    /** Default: NaN, for the probe's own: its centre, or its centre of curvature. */
    double apex[3];

    const double *points; /**< (point_count, 3). */
    int64_t point_count;
} pentad_beamform_grid;

PENTAD_API void pentad_beamform_grid_init(pentad_beamform_grid *grid, size_t size);

/* ---- The plan ---- */

typedef enum pentad_beamform_demodulation {
    PENTAD_BEAMFORM_DEMODULATION_AUTO = 0, /**< Butterworth for RF, and otherwise none. */

    /**
     * As MUST's rf2iq: mix down, filter forwards and backwards with a fifth-order low-pass, and
     * double. The cut-off is half the bandwidth or, if that is unknown, the lesser of the carrier
     * and a quarter of the sampling frequency. It is lowered where the band's mirror image, or
     * decimation, would alias. Needs 19 samples or more.
     */
    PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH = 1,

    /** The analytic signal, by the Fourier transform of the whole trace, mixed down. */
    PENTAD_BEAMFORM_DEMODULATION_ANALYTIC = 2,

    PENTAD_BEAMFORM_DEMODULATION_NONE = 3 /**< RF then gives real images. */
} pentad_beamform_demodulation;

/** Of q = 2 f_number tan(angle from the element's normal), which is 1 at the aperture's edge. */
typedef enum pentad_beamform_window {
    PENTAD_BEAMFORM_WINDOW_BOXCAR = 0,
    PENTAD_BEAMFORM_WINDOW_HANN = 1,    /**< 0.5 + 0.5 cos(pi q). */
    PENTAD_BEAMFORM_WINDOW_HAMMING = 2, /**< 0.53836 + 0.46164 cos(pi q). */
    PENTAD_BEAMFORM_WINDOW_TUKEY = 3    /**< 1 up to q = 1 - taper, then as Hann's to 0. */
} pentad_beamform_window;

/** Taps that fall outside a trace read zero. */
typedef enum pentad_beamform_interpolation {
    PENTAD_BEAMFORM_INTERPOLATION_NEAREST = 0,
    PENTAD_BEAMFORM_INTERPOLATION_LINEAR = 1,
    PENTAD_BEAMFORM_INTERPOLATION_CUBIC = 2,  /**< Four taps: Keys', with a = -1/2. */
    PENTAD_BEAMFORM_INTERPOLATION_LANCZOS = 3 /**< Six taps: sinc(v) sinc(v / 3). */
} pentad_beamform_interpolation;

typedef enum pentad_beamform_compounding {
    PENTAD_BEAMFORM_COMPOUNDING_COHERENT = 0,
    PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT = 1 /**< Sums each transmit's magnitude: real images. */
} pentad_beamform_compounding;

typedef struct pentad_beamform_options {
    size_t size;

    /**
     * An element counts where the pixel lies within atan(1 / (2 f_number)) of its normal, or
     * always if 0. For a linear array that is |x - its x| <= z / (2 f_number). Default: 1.5.
     */
    double f_number;

    pentad_beamform_window window; /**< Default: boxcar. Others: 0 < f_number <= 10. */
    pentad_beamform_interpolation interpolation; /**< Default: linear. */
    double taper;                                /**< Tukey's: 0.01 to 1. Default: 0.25. */

    /** The aperture also ends where the probe's sensitivity first falls below this. Default: 0. */
    double sensitivity_cutoff;

    pentad_beamform_compounding compounding;   /**< Default: coherent. */
    pentad_beamform_demodulation demodulation; /**< Default: auto. */

    /**
     * Keeps every so many samples of IQ, from the first, after a low-pass with no delay that halves
     * the amplitude at 0.4 times the new rate. 1, the default, to 256.
     */
    int64_t decimation;

    bool remove_mean; /**< Subtracts each trace's own mean first. Default: false. */

    /**
     * PENTAD_FLOAT32, the default, or PENTAD_FLOAT16, which lets the GPU round samples and weights
     * to float16 wherever that is faster: for batches of frames on a fine grid. Sums are float32,
     * and each frame is scaled first, so the size of the data does not matter. See
     * pentad_beamform_describe() for what serves.
     */
    pentad_type precision;

    /** What the `auto` back end should expect. Neither limits what the plan accepts. */
    pentad_memory expected_memory; /**< Where the echoes will be. Default: the host. */
    int64_t expected_frames;       /**< Over the plan's whole life. Default: 1. */
} pentad_beamform_options;

PENTAD_API void pentad_beamform_options_init(pentad_beamform_options *options, size_t size);

/**
 * Gives each axis that the grid's kind needs, and that has no count, one that covers the recording
 * finely enough to show it. A grid of kind `auto` first becomes the kind whose axes it has; with
 * none, a volume if the elements spread in y, a sector for a convex probe or for waves that fan
 * out, and otherwise Cartesian. A sector's apex is settled too. `options` may be NULL.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT or PENTAD_ERROR_MEMORY.
 */
PENTAD_API pentad_status pentad_beamform_complete_grid(const pentad_beamform_probe *probe,
                                                       const pentad_beamform_transmits *transmits,
                                                       const pentad_beamform_recording *recording,
                                                       const pentad_beamform_options *options,
                                                       pentad_beamform_grid *grid);

/**
 * Gives the f-number to use when the user has named none. That is 1.5, unless a flat probe images a
 * fan, whose sides would then be black: there it is 0, or 0.25 with a window. `options` may be
 * NULL.
 *
 * @return As pentad_beamform_complete_grid().
 */
PENTAD_API pentad_status pentad_beamform_suggest_f_number(
    const pentad_beamform_probe *probe, const pentad_beamform_transmits *transmits,
    const pentad_beamform_recording *recording, const pentad_beamform_grid *grid,
    const pentad_beamform_options *options, double *f_number);

typedef struct pentad_beamform pentad_beamform;

/**
 * Prepares to form images. All that the structs hold and point to is copied, and `options` may be
 * NULL. `ctx` outlives the plan. A grid that no recorded echo reaches is refused, and so is one
 * so vast and coarse that its unit must be wrong. On failure `*out` is NULL.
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

/**
 * Collective (see <pentad/ranks.h>): the same, with the pixels divided among the context's ranks.
 * Every rank gives the same arguments, and then the same echoes, and its images are of its part.
 *
 * The image is cut along one axis into slabs of about the same work, in the order of the ranks. One
 * may be empty. The axis is the first that is longer than 1, or for a large image a later one, if
 * that makes the slabs more even in size. pentad_beamform_describe() gives a part's shape and its
 * first pixel. Forming images needs no messages, but verifying them is collective, and judges the
 * whole.
 *
 * @return As pentad_beamform_create(), or PENTAD_ERROR_TRANSPORT.
 */
PENTAD_API pentad_status pentad_beamform_create_part(pentad_context *ctx,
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
    pentad_type precision; /**< The coarsest that any call uses; float64 on the reference. */
    pentad_beamform_demodulation demodulation;
    pentad_type image_type; /**< Complex64; float32 if incoherent, or for RF left as it is. */
    int image_rank;         /**< Of one image: 1 to 3. */
    int64_t image_shape[3];
    int64_t iq_samples;           /**< In a trace as it is summed, after any decimation. */
    int64_t batch_frames;         /**< Calls run fastest on multiples of so many frames. */
    int64_t least_float16_frames; /**< Calls with fewer run in float32. 0 if all do. */
    int64_t irregular_waves;      /**< Those of `delays` that are timed by the first arrival. */
    int64_t first_pixel;          /**< Of a part, counted through the whole image; otherwise 0. */
} pentad_beamform_info;

/** `size` is sizeof *info. */
PENTAD_API pentad_status pentad_beamform_describe(const pentad_beamform *plan,
                                                  pentad_beamform_info *info, size_t size);

/**
 * Demodulates, delays, sums and compounds any number of frames.
 *
 * `echoes` is (frames, transmits, elements, samples), of any type that the signal allows, and is
 * rounded to float32. `images` is (frames, image shape), of the plan's image type or its 64-bit
 * form, and does not overlap `echoes`. A sample that is not finite may spoil any pixel of its own
 * frame, but no other frame. The same call gives the same bits on any number of threads.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY, PENTAD_ERROR_DEVICE or
 *         PENTAD_ERROR_CANCELLED.
 */
PENTAD_API pentad_status pentad_beamform_image(pentad_beamform *plan, const pentad_array *echoes,
                                               const pentad_array *images);

/**
 * The first half of that chain alone, for a plan that sums complex traces. `iq` is complex
 * (frames, transmits, elements, iq_samples), and starts at the recording's start time.
 *
 * @return As pentad_beamform_image().
 */
PENTAD_API pentad_status pentad_beamform_demodulate(pentad_beamform *plan,
                                                    const pentad_array *echoes,
                                                    const pentad_array *iq);

/**
 * Checks `images` against the float64 reference, demodulation included: every pixel of a small
 * job, else a seeded sample of frames and pixels.
 *
 * The error is the RMS difference over the reference's RMS, in the frame where that is largest.
 * The bound is 10^-3.5 (-70 dB), or 10^-3 (-60 dB) if the plan runs in float16. `worst` is that
 * frame's most different pixel, counted through `images`. A pixel with a term within rounding of
 * the edge of its aperture, of the recording or of a nearest sample may differ by that term, and is
 * counted as skipped.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_beamform_image_verify(pentad_beamform *plan,
                                                      const pentad_array *echoes,
                                                      const pentad_array *images,
                                                      pentad_verification *report);

/* ---- Scan conversion ---- */

/**
 * Resamples real maps on a sector, such as envelopes or Doppler's, onto a Cartesian (z, x) grid by
 * bilinear interpolation. `maps` is (count, range, azimuth) and `converted` (count, z, x), float32
 * or float64. A pixel outside the sector is `fill`, which may be NaN. The sector's apex must be
 * set, by hand or by pentad_beamform_complete_grid().
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_beamform_scan_convert(pentad_context *ctx, const pentad_array *maps,
                                                      const pentad_beamform_grid *sector,
                                                      const pentad_beamform_grid *cartesian,
                                                      double fill, const pentad_array *converted);

/** Gives the x and z of `cartesian`, where they have no count, axes that just hold the sector. */
PENTAD_API pentad_status pentad_beamform_enclose_sector(const pentad_beamform_grid *sector,
                                                        pentad_beamform_grid *cartesian);

/* ---- Doppler ---- */

typedef struct pentad_beamform_doppler_options {
    size_t size;
    int64_t ensemble; /**< Frames in each estimate; 2 or more. Default: 0, for all. */
    int64_t stride;   /**< From one ensemble's first frame to the next's. Default: 0, `ensemble`. */
    int64_t clutter;  /**< The largest singular components to drop from each. Default: 0. */

    /** For the velocity. */
    double prf; /**< Frames a second. */
    double center_frequency;
    double sound_speed; /**< Default: 1540. */
} pentad_beamform_doppler_options;

PENTAD_API void pentad_beamform_doppler_options_init(pentad_beamform_doppler_options *options,
                                                     size_t size);

/**
 * Filters each ensemble of complex `images`, (frames, any image shape), and maps its flow.
 *
 * `power` is the mean of |y|^2 over the filtered ensemble. `velocity` is Kasai's, positive towards
 * the probe, and wraps at sound_speed prf / (4 center_frequency). Each is NULL, or float32 or
 * float64 of (1 + (frames - ensemble) / stride, image shape). Map k stands for the time
 * (k stride + (ensemble - 1) / 2) / prf after the first frame.
 *
 * Images are rounded to complex64, and all else is float64. Images that need staging are staged a
 * batch of whole ensembles at a time. The filter needs `clutter` < `ensemble` <= 4096, refuses a
 * value that is not finite, and waits for the stream. Without it such a value spoils its own pixel.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_DATA, PENTAD_ERROR_MEMORY,
 *         PENTAD_ERROR_DEVICE or PENTAD_ERROR_CANCELLED.
 */
PENTAD_API pentad_status pentad_beamform_doppler(pentad_context *ctx, const pentad_array *images,
                                                 const pentad_beamform_doppler_options *options,
                                                 const pentad_array *power,
                                                 const pentad_array *velocity);

/**
 * Checks those maps against the float64 reference: all of a small job, else a seeded sample.
 *
 * A pixel's error is that of its power, or of its velocity as a phase times the size of its lag-1
 * correlation. It is divided by the true power plus 1e-6 of the unfiltered power, the pixel's and
 * the image's mean together. The bound is 1e-5. A map whose filter cuts between two components
 * that are equal within rounding has no one answer, and its pixels are skipped and counted.
 *
 * @return As pentad_beamform_doppler().
 */
PENTAD_API pentad_status pentad_beamform_doppler_verify(
    pentad_context *ctx, const pentad_array *images, const pentad_beamform_doppler_options *options,
    const pentad_array *power, const pentad_array *velocity, pentad_verification *report);

/* ---- Simulation ---- */

/**
 * Makes the echoes of point scatterers, on the host's threads. Every firing element sends a
 * Gaussian pulse of the recording's carrier and bandwidth (0.6 if unknown), so the wave is their
 * sum and owes nothing to the beamformer's model of it. A table of times cannot be simulated. The
 * pulse peaks, with a cosine's phase, at the delay that the beamformer assumes. On each way its
 * amplitude falls as 10 mm / distance (no nearer than a wavelength), times the probe's sensitivity.
 *
 * `scatterers` is real (frames, count, 3), and `amplitudes` real (count), or NULL for ones.
 * `echoes` is (frames, transmits, elements, samples), floating or complex as the signal needs.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_DATA, PENTAD_ERROR_MEMORY,
 *         PENTAD_ERROR_DEVICE or PENTAD_ERROR_CANCELLED.
 */
PENTAD_API pentad_status pentad_beamform_simulate(
    pentad_context *ctx, const pentad_array *scatterers, const pentad_array *amplitudes,
    const pentad_beamform_probe *probe, const pentad_beamform_transmits *transmits,
    const pentad_beamform_recording *recording, const pentad_array *echoes);

#endif
