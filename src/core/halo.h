/*
 * A grid that the ranks hold in slabs, and the exchange of their halos.
 *
 * A slab is some layers in a row: rows of a plane, or planes of a volume, of any type. It may be
 * thinner than the halo, or empty, as on the coarse levels of a multigrid cycle; a halo then comes
 * from several ranks. Each level and field has a pentad_halo of its own, and may be at any depth.
 *
 *     pentad_halo_begin(&call, &halo, pentad_halo_edges(&halo, own), targets);
 *     ... work that needs no halo, and leaves the slab's outer layers alone ...
 *     pentad_halo_finish(&call, &halo);
 *
 * The pair follows an agreement (core/ranks.h). Both send and receive even if the call has failed
 * since, so that no rank is left waiting.
 */
#ifndef PENTAD_CORE_HALO_H
#define PENTAD_CORE_HALO_H

#include "core/call.h"

PENTAD_BEGIN_C

typedef struct pentad_slab {
    int64_t first, layers; /* This rank's. */
    int64_t total;
    const int64_t *starts; /* Of each rank's, and then the total. NULL if the grid is whole. */
} pentad_slab;

static inline pentad_slab pentad_whole_slab(int64_t layers)
{
    const pentad_slab whole = {0, layers, layers, NULL};
    return whole;
}

/* Collective, with an agreement first. The result lasts as long as the call. */
pentad_slab pentad_slab_among_ranks(pentad_call *call, int64_t layers);

/* Something at each end of a slab: that of the lower layers, and that of the higher. */
typedef struct pentad_halo_ends {
    void *at[2];
} pentad_halo_ends;

typedef struct pentad_halo {
    pentad_slab slab;
    int64_t depth;
    size_t layer_bytes;
    int64_t before, after; /* The layers on each side: `depth`, or fewer near the grid's ends. */

    char *staging; /* Pinned, where the transport cannot take the call's memory. Else NULL. */
    pentad_halo_ends targets; /* Of the exchange in hand. */
} pentad_halo;

/* For layers in the call's memory, whose work space it borrows. `depth` is the same on all ranks.
 */
pentad_halo pentad_halo_plan(pentad_call *call, const pentad_slab *slab, int64_t depth,
                             size_t layer_bytes);

/* The first and the last `depth` layers of a contiguous slab, or all of it twice if it has fewer.
 */
pentad_halo_ends pentad_halo_edges(const pentad_halo *halo, const void *own);

/* Sends those `edges`. The `targets` have room for the halos, and may adjoin the slab. */
void pentad_halo_begin(pentad_call *call, pentad_halo *halo, pentad_halo_ends edges,
                       pentad_halo_ends targets);

/* Later work in the call sees the halos. */
void pentad_halo_finish(pentad_call *call, const pentad_halo *halo);

PENTAD_END_C

#endif
