/* The benchmark of nearest sites, with all its set-up. */
#include "qtm/bench_points.h"
#include "qtm/commands.h"

enum { SITES = 30000 };

typedef struct search {
    pentad_context *ctx;
    qtm_sample sites;
    int level;
    pentad_array nearest;
} search;

static pentad_status call_voronoi(void *user)
{
    const search *s = user;
    return pentad_qtm_voronoi(s->ctx, &s->sites.latitudes, &s->sites.longitudes, s->level, 0, NULL,
                              &s->nearest, NULL);
}

static int level_for(pentad_backend backend)
{
    if (backend == PENTAD_BACKEND_CUDA) return 12;
    return backend == PENTAD_BACKEND_CPU ? 10 : 4;
}

bool qtm_bench_voronoi(bench_run *run)
{
    search s = {.ctx = run->ctx, .level = level_for(run->backend)};
    const int64_t cells = (int64_t)8 << 2 * s.level;
    run->size = cli_format("%d sites, level %d", SITES, s.level);
    run->work = (double)cells;
    return qtm_bench_sample(run, SITES, QTM_OVER_SPHERE, &s.sites) &&
           bench_array(run, PENTAD_INT32, 1, &cells, &s.nearest) &&
           bench_time(run, call_voronoi, &s) &&
           cli_check(pentad_qtm_voronoi_verify(s.ctx, &s.sites.latitudes, &s.sites.longitudes,
                                               s.level, 0, NULL, &s.nearest, NULL,
                                               &run->verification),
                     NULL);
}
