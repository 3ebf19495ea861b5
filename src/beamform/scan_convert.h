/* Scan conversion: what each back end gives it, and the arithmetic that the CPU and GPU share. */
#ifndef PENTAD_BEAMFORM_SCAN_CONVERT_H
#define PENTAD_BEAMFORM_SCAN_CONVERT_H

#include <math.h>
#include <pentad/beamform.h>

#include "core/context.h"

/* A pixel within this share of a step of the sector's edge is on it. */
#define SECTOR_EDGE_SLACK 1e-9

PENTAD_BEGIN_C

typedef struct sector_axis {
    double first, step;
    int64_t count;
} sector_axis;

typedef struct sector_job {
    sector_axis azimuth, range; /* Each of 2 or more positions. */
    sector_axis x, z;           /* From the apex. */
    double fill;

    const void *maps; /* (count, range, azimuth) */
    void *converted;  /* (count, z, x) */
    int64_t count;
    bool is_double; /* Both are; otherwise float. */
} sector_job;

typedef struct pentad_sector_kernels {
    pentad_status (*convert)(pentad_context *ctx, const sector_job *job);
} pentad_sector_kernels;

PENTAD_DECLARE_KERNELS(pentad_sector_kernels);

PENTAD_END_C

PENTAD_INLINE double sector_read(const sector_job *job, int64_t at)
{
    return job->is_double ? ((const double *)job->maps)[at] : ((const float *)job->maps)[at];
}

PENTAD_INLINE void sector_write(const sector_job *job, int64_t at, double value)
{
    if (job->is_double)
        ((double *)job->converted)[at] = value;
    else
        ((float *)job->converted)[at] = (float)value;
}

/* The cell of the sector that holds a pixel, and how far across that cell it lies. */
typedef struct sector_place {
    int64_t corner; /* Or -1, outside the sector. */
    double across, along;
} sector_place;

PENTAD_INLINE sector_place sector_place_of(const sector_job *job, int64_t pixel)
{
    const int64_t row = pixel / job->x.count;
    const double x = job->x.first + (double)(pixel - row * job->x.count) * job->x.step;
    const double z = job->z.first + (double)row * job->z.step;
    const double last_ray = (double)(job->azimuth.count - 1);
    const double last_arc = (double)(job->range.count - 1);

    /* Within half a turn of the middle ray, on which the apex counts as lying. */
    const double middle = job->azimuth.first + job->azimuth.step * last_ray / 2, turn = 2 * M_PI;
    const double aside = x == 0 && z == 0 ? 0 : atan2(x, z) - middle;
    const double ray = last_ray / 2 + (aside - turn * rint(aside / turn)) / job->azimuth.step;
    const double arc = (sqrt(x * x + z * z) - job->range.first) / job->range.step;

    sector_place place = {-1, 0, 0};
    if (!(ray >= -SECTOR_EDGE_SLACK && ray <= last_ray + SECTOR_EDGE_SLACK) ||
        !(arc >= -SECTOR_EDGE_SLACK && arc <= last_arc + SECTOR_EDGE_SLACK))
        return place;
    const int64_t column = pentad_min((int64_t)ray, job->azimuth.count - 2);
    const int64_t line = pentad_min((int64_t)arc, job->range.count - 2);
    place.corner = line * job->azimuth.count + column;
    place.across = ray - (double)column;
    place.along = arc - (double)line;
    return place;
}

/* An end with no weight is not used, so an infinity there, as in a map of decibels, stays there. */
PENTAD_INLINE double sector_blend(double from, double to, double share)
{
    if (share <= 0) return from;
    return share >= 1 ? to : (1 - share) * from + share * to;
}

PENTAD_INLINE double sector_value(const sector_job *job, int64_t map, sector_place place)
{
    if (place.corner < 0) return job->fill;
    const int64_t near = map * job->range.count * job->azimuth.count + place.corner;
    const int64_t far = near + job->azimuth.count;
    return sector_blend(
        sector_blend(sector_read(job, near), sector_read(job, near + 1), place.across),
        sector_blend(sector_read(job, far), sector_read(job, far + 1), place.across), place.along);
}

#endif
