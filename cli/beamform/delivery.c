#include "beamform/delivery.h"

#include <string.h>

#include "beamform/grids.h"

/* Long enough to repay a message, and short enough to be in the cache when it is written. */
enum { PARCEL_PIXELS = 1 << 17 };

bool delivery_begin(delivery *d, int64_t image_pixels)
{
    const bool receives = team_leads() && team_size() > 1;
    d->parcel = cli_alloc(receives ? PARCEL_PIXELS : 0, pentad_type_size(d->type));
    d->woven = cli_alloc(receives ? PARCEL_PIXELS : 0, pentad_type_size(d->type));
    d->image_pixels =
        d->parcel && d->woven ? team_gather(&image_pixels, sizeof image_pixels) : NULL;
    return d->image_pixels != NULL;
}

int64_t delivery_frames(const delivery *d, int64_t round, int rank)
{
    const team_share frames = split_frames(d->split, round, rank);
    return frames.first < d->wanted_frames ? smaller(frames.count, d->wanted_frames - frames.first)
                                           : 0;
}

static size_t bytes_of(const delivery *d, int64_t pixels)
{
    return (size_t)pixels * pentad_type_size(d->type);
}

static bool take(const delivery *d, void *values, int64_t pixels)
{
    const pentad_array run = pentad_array_view(values, d->type, 1, &pixels);
    return d->take(d->user, &run);
}

static bool send_run(const delivery *d, const char *values, int64_t pixels)
{
    for (int64_t done = 0; done < pixels; done += PARCEL_PIXELS)
        if (!team_begin_send(0, values + bytes_of(d, done),
                             bytes_of(d, smaller(PARCEL_PIXELS, pixels - done))))
            return false;
    return team_wait();
}

static bool receive_run(const delivery *d, int from, int64_t pixels)
{
    for (int64_t done = 0; done < pixels; done += PARCEL_PIXELS) {
        const int64_t count = smaller(PARCEL_PIXELS, pixels - done);
        if (!team_receive(from, d->parcel, bytes_of(d, count)) || !take(d, d->parcel, count))
            return false;
    }
    return true;
}

static bool give_run(const delivery *d, char *values, int64_t pixels)
{
    return team_leads() ? take(d, values, pixels) : send_run(d, values, pixels);
}

/* ---- Parts ---- */

static int64_t run_pixels(const delivery *d, int rank)
{
    return d->image_pixels[rank] / d->split->bands;
}

static bool give_band(const delivery *d, char *own)
{
    if (!give_run(d, own, run_pixels(d, team_rank()))) return false;
    for (int rank = 1; team_leads() && rank < team_size(); rank++)
        if (!receive_run(d, rank, run_pixels(d, rank))) return false;
    return true;
}

/* Short bands travel together, in one message from each rank. */
static bool give_bands(const delivery *d, const char *own, int64_t bands, int64_t band_pixels)
{
    if (!team_leads()) return send_run(d, own, bands * run_pixels(d, team_rank()));
    char *to = d->woven;
    for (int rank = 0; rank < team_size(); rank++) {
        const size_t run = bytes_of(d, run_pixels(d, rank));
        if (rank > 0 && run > 0 && !team_receive(rank, d->parcel, (size_t)bands * run))
            return false;
        const char *from = rank > 0 ? d->parcel : own;
        for (int64_t band = 0; band < bands && run > 0; band++, from += run)
            memcpy(to + bytes_of(d, band * band_pixels), from, run);
        to += run;
    }
    return take(d, d->woven, bands * band_pixels);
}

static bool give_parts(const delivery *d, char *own, int64_t frames)
{
    const int64_t band_pixels = d->split->band_pixels;
    const int64_t all = frames * d->split->bands, most = PARCEL_PIXELS / band_pixels;
    for (int64_t done = 0, bands; done < all; done += bands) {
        char *next = own + bytes_of(d, done * run_pixels(d, team_rank()));
        bands = most > 1 ? smaller(most, all - done) : 1;
        if (!(bands > 1 ? give_bands(d, next, bands, band_pixels) : give_band(d, next)))
            return false;
    }
    return true;
}

/* ---- Rounds ---- */

bool delivery_give(delivery *d, int64_t round, void *images)
{
    const int64_t frames = delivery_frames(d, round, team_rank());
    d->round = round;
    d->is_owed = team_leads() && !d->split->by_pixels;
    return d->split->by_pixels ? give_parts(d, images, frames)
                               : give_run(d, images, frames * d->image_pixels[team_rank()]);
}

bool delivery_collect(void *self)
{
    delivery *d = self;
    for (int rank = 1; d->is_owed && rank < team_size(); rank++)
        if (!receive_run(d, rank, delivery_frames(d, d->round, rank) * d->image_pixels[rank]))
            return false;
    d->is_owed = false;
    return true;
}
