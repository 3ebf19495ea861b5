#include "beamform/split.h"

#include <math.h>
#include <unistd.h>

#include "beamform/grids.h"
#include "beamform/summary.h"

/* A batch grows to the first size to repay its calls, and to the second to fill the kernels. */
static const double ample_bytes = 16e6, most_bytes = 1e9;

/* From here on a batch's images take hundreds of megabytes. */
static const double large_pixels = 1e6;

/* The kernels find a delay once for a pass of complex frames, and sum them a vector at a time. */
enum { PASS_FRAMES = 32, VECTOR_FRAMES = 16 };

/* ---- Frames or pixels ---- */

/* A core's time, roughly. Each rank that has pixels of a frame reads and demodulates all of it. */
static double nanoseconds(const source *s, double frames, double pixels)
{
    const double traces = (double)s->transmits.count * (double)s->probe.elements;
    const double lanes = fmin(3 * frames, VECTOR_FRAMES * ceil(frames / VECTOR_FRAMES));
    const double term = ceil(frames / PASS_FRAMES) + 0.15 * lanes;

    /* The first batch also touches some 20 new bytes for each sample. */
    const double sample = 3 * frames + 8 * fmin(frames, PASS_FRAMES);
    return traces * (sample * (double)s->recording.samples + term * pixels / 2);
}

bool split_prefers_pixels(const source *s)
{
    const double frames = (double)s->frames, pixels = (double)grid_pixels(&s->grid);
    int64_t shape[3];
    int cut = 0;
    for (const int rank = grid_shape(&s->grid, shape); cut < rank - 1 && shape[cut] == 1;) cut++;
    const double parts = (double)smaller(team_size(), shape[cut]);

    /* Parts are never quite even. But they shrink a rank's batch, which is worth a little time. */
    const double allowance = team_size() >= 4 && pixels >= large_pixels ? 1.25 : 1;
    return !s->is_beamformed && parts > 1 &&
           nanoseconds(s, frames, 1.1 * pixels / parts) <
               allowance * nanoseconds(s, ceil(frames / team_size()), pixels);
}

/* The axes before the one that is cut. A rank that has all of that one cannot tell which it is. */
static int64_t count_bands(const source *s, const pentad_beamform_info *plan)
{
    int64_t shape[3], bands = 1;
    for (int axis = 0, rank = grid_shape(&s->grid, shape); axis < rank; bands *= shape[axis++])
        if (plan->image_shape[axis] < shape[axis]) return bands;
    return 1;
}

/* ---- Batches ---- */

/* Of the machine's memory, which the ranks that fill its cores have in common. */
static double room_bytes(const cli_job *job)
{
    const long ranks_that_fit = sysconf(_SC_NPROCESSORS_ONLN) / pentad_context_threads(job->ctx);
    const double neighbours = fmax((double)smaller(team_size(), ranks_that_fit), 1);
    return fmin(most_bytes, (double)pentad_host_memory() / 8 / neighbours);
}

/* On the CPU the ranks together hold what one would, unless that leaves each less than a pass. */
static int64_t choose_batch(const cli_job *job, const source *s, bool by_pixels,
                            const pentad_beamform_info *plan, double frame_bytes)
{
    const int64_t shrinking = plan->backend == PENTAD_BACKEND_CUDA ? 1 : team_size();
    const int64_t pass = sums_real_rf(s) ? 2 * PASS_FRAMES : PASS_FRAMES;
    const double multiple =
        (double)(shrinking > 1 ? smaller(plan->batch_frames, pass) : plan->batch_frames);
    const double ample = fmax(ample_bytes / frame_bytes, (double)plan->batch_frames);
    const double wanted = multiple * fmax(floor(ample / (double)shrinking / multiple), 1);

    /* A plan halves its batch until it fits, but that of a part does not see the whole. */
    const double room = room_bytes(job) / frame_bytes;
    return (int64_t)fmax(fmin(wanted, by_pixels ? exp2(floor(log2(room))) : floor(room)), 1);
}

static int64_t round_frames(const split *self)
{
    return self->batch_frames * (self->by_pixels ? 1 : team_size());
}

bool split_begin(const cli_job *job, const source *s, bool by_pixels,
                 const pentad_beamform_info *plan, double frame_bytes, split *out)
{
    const int64_t own_frames = by_pixels ? s->frames : team_share_of(s->frames, 0).count;
    *out = (split){by_pixels, s->frames,
                   .batch_frames =
                       smaller(choose_batch(job, s, by_pixels, plan, frame_bytes), own_frames),
                   .bands = count_bands(s, plan)};
    if (!team_combine(&out->batch_frames, 1, PENTAD_COMBINE_MIN) ||
        !team_combine(&out->bands, 1, PENTAD_COMBINE_MAX))
        return false;
    out->band_pixels = grid_pixels(&s->grid) / out->bands;
    out->rounds = (s->frames - 1) / round_frames(out) + 1;
    return true;
}

team_share split_frames(const split *self, int64_t round, int rank)
{
    const int64_t first = round * round_frames(self);
    const int64_t count = smaller(round_frames(self), self->frames - first);
    const team_share own = self->by_pixels ? (team_share){0, count} : team_share_of(count, rank);
    return (team_share){first + own.first, own.count};
}
