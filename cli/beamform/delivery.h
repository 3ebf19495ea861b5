/*
 * Brings the images that the ranks form to the leader, in the order of a file. They come a parcel
 * at a time, so the leader holds no more than any other rank.
 */
#ifndef CLI_BEAMFORM_DELIVERY_H
#define CLI_BEAMFORM_DELIVERY_H

#include "beamform/split.h"

/* The next pixels, as one axis. They may start and end anywhere in a frame. */
typedef bool pixel_taker(void *user, const pentad_array *pixels);

/* Its memory is the arena's. */
typedef struct delivery {
    const split *split;
    int64_t wanted_frames; /* Later ones are left where they are. */
    pentad_type type;
    pixel_taker *take; /* Called on the leader. */
    void *user;

    /* The rest is delivery.c's. */
    const int64_t *image_pixels; /* On each rank. */
    void *parcel, *woven;
    int64_t round;
    bool is_owed; /* The other ranks' frames of that round. */
} delivery;

/* Collective, once the first fields are set. An image of this rank's has `image_pixels`. */
bool delivery_begin(delivery *d, int64_t image_pixels);

/* How many of this rank's frames of a round are wanted. They are its first. */
int64_t delivery_frames(const delivery *d, int64_t round, int rank);

/* Collective: hands over this rank's images of a round, which may then be overwritten. */
bool delivery_give(delivery *d, int64_t round, void *images);

/*
 * The leader leaves other ranks' whole frames until this call, which it can make while it forms its
 * next ones. It follows every delivery_give(). Takes the delivery.
 */
bool delivery_collect(void *self);

#endif
