/*
 * Doppler maps: what the back ends give the algorithm, and the arithmetic that they share.
 *
 * A pixel's values over an ensemble are a vector x. The clutter is spanned by U, the leading
 * eigenvectors of the Gram matrix, which is the sum of x x^H over the pixels, and the filter gives
 * y = x - U U^H x. The Gram matrix squares the tissue's lead over the blood, so all is float64.
 */
#ifndef PENTAD_BEAMFORM_DOPPLER_H
#define PENTAD_BEAMFORM_DOPPLER_H

#include <math.h>
#include <pentad/beamform.h>

#include "core/call.h"

enum { DOPPLER_BASIS_MULTIPLE = 8 };

PENTAD_BEGIN_C

typedef struct doppler_complex {
    double re, im;
} doppler_complex;

/* Some ensembles in a row. */
typedef struct doppler_job {
    const float *frames; /* Complex (frames, pixels), aligned to a whole value. */
    int64_t first_frame; /* Among the caller's, for messages. */
    int64_t maps, pixels, ensemble, stride, clutter;
    double velocity_per_radian;

    void *power, *velocity; /* (maps, pixels), or NULL. */
    bool is_double;         /* Both are; otherwise float. */
} doppler_job;

/*
 * The band holds every ensemble's Gram matrix, and what two of them share only once: see
 * doppler_band_place(). The bases hold each one's U, in the shape of doppler_basis_rows() and
 * doppler_basis_columns(), padded with zeros. The reference needs neither, and takes one ensemble
 * at a time.
 */
typedef struct pentad_doppler_kernels {
    void (*correlate)(pentad_call *call, const doppler_job *job, doppler_complex *band);
    void (*filter)(pentad_call *call, const doppler_job *job, const doppler_complex *bases);
} pentad_doppler_kernels;

PENTAD_DECLARE_KERNELS(pentad_doppler_kernels);

/* From the band to the bases, on the host for every back end. */
typedef struct pentad_clutter_kernels {
    void (*find)(pentad_call *call, const doppler_job *job, const doppler_complex *band,
                 doppler_complex *bases);
} pentad_clutter_kernels;

PENTAD_DECLARE_KERNELS(pentad_clutter_kernels);

/* Checks the arguments of a public call, and describes all of its ensembles but for the arrays. */
pentad_status pentad_doppler_prepare(const pentad_array *images,
                                     const pentad_beamform_doppler_options *options,
                                     const pentad_array *power, const pentad_array *velocity,
                                     doppler_job *job);

pentad_status pentad_doppler_refuse_frame(int64_t frame);

/* ---- The reference ---- */

/* Sums over a pixel's ensemble: of |y|^2, of y[n + 1] conj(y[n]), and of |x|^2. */
typedef struct doppler_exact {
    double energy;
    doppler_complex lag;
    double unfiltered;
} doppler_exact;

/*
 * Fills `pixels` for the ensemble at the start of the job's frames. Gives how far rounding alone
 * may move the sum of their energies, which is far if the filter cuts between equal components.
 */
double pentad_doppler_reference(pentad_call *call, const doppler_job *job, doppler_exact *pixels);

PENTAD_END_C

/* The first frame of an ensemble that the one before it in the job lacks. */
PENTAD_INLINE int64_t doppler_first_new_frame(const doppler_job *job, int64_t map)
{
    return map == 0 ? 0 : pentad_max(job->ensemble - job->stride, 0);
}

/* Of the sum of x[row] conj(x[column]), for column <= row: by frame, and then by lag. */
PENTAD_INLINE int64_t doppler_band_place(const doppler_job *job, int64_t map, int64_t row,
                                         int64_t column)
{
    return (map * pentad_min(job->stride, job->ensemble) + row) * job->ensemble + row - column;
}

PENTAD_INLINE int64_t doppler_basis_rows(const doppler_job *job)
{
    return pentad_round_up(job->ensemble, DOPPLER_BASIS_MULTIPLE);
}

PENTAD_INLINE int64_t doppler_basis_columns(const doppler_job *job)
{
    return pentad_round_up(job->clutter, DOPPLER_BASIS_MULTIPLE);
}

PENTAD_INLINE int64_t doppler_basis_size(const doppler_job *job)
{
    return doppler_basis_rows(job) * doppler_basis_columns(job);
}

/* The tiles of a lower triangle are numbered row by row. */
PENTAD_INLINE int64_t doppler_tiles_above(int64_t row)
{
    return row * (row + 1) / 2;
}

PENTAD_INLINE void doppler_store(const doppler_job *job, void *map, int64_t at, double value)
{
    if (job->is_double)
        ((double *)map)[at] = value;
    else
        ((float *)map)[at] = (float)value;
}

PENTAD_INLINE void doppler_write(const doppler_job *job, int64_t at, double energy,
                                 doppler_complex lag)
{
    if (job->power) doppler_store(job, job->power, at, energy / (double)job->ensemble);
    if (job->velocity)
        doppler_store(job, job->velocity, at, job->velocity_per_radian * atan2(lag.im, lag.re));
}

#endif
