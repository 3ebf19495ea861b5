/* The left, right and base neighbours of every cell of level 8. */
#include <inttypes.h>
#include <stdio.h>

#include <pentad/qtm.h>

enum { LEVEL = 8, CELLS = 8 << 2 * LEVEL };

static int64_t cells[CELLS];
static int64_t neighbors[CELLS][3];

static pentad_status find_neighbors(pentad_context *ctx, pentad_verification *verdict)
{
    /* Row-major ids number the cells from 0, so they also index these arrays. */
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    options.ids = PENTAD_QTM_IDS_ROW_MAJOR;
    for (int64_t cell = 0; cell < CELLS; cell++) cells[cell] = cell;

    const pentad_array in = pentad_vector(cells, PENTAD_INT64, CELLS);
    const pentad_array out = pentad_matrix(neighbors, PENTAD_INT64, CELLS, 3);
    const pentad_status status = pentad_qtm_neighbors(ctx, &in, LEVEL, &options, &out);
    if (status != PENTAD_OK) return status;
    return pentad_qtm_neighbors_verify(ctx, &in, LEVEL, &options, &out, verdict);
}

static int count_mutual_edges(void)
{
    int sides = 0;
    for (int64_t cell = 0; cell < CELLS; cell++) {
        for (int edge = 0; edge < 3; edge++) {
            const int64_t *back = neighbors[neighbors[cell][edge]];
            sides += back[0] == cell || back[1] == cell || back[2] == cell;
        }
    }
    return sides / 2;
}

int main(void)
{
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    pentad_context *ctx = NULL;
    pentad_status status = pentad_context_create(NULL, &ctx);
    if (status == PENTAD_OK) status = find_neighbors(ctx, &verdict);
    pentad_context_destroy(ctx);
    if (status != PENTAD_OK || !verdict.passed) {
        fprintf(stderr, "%s\n", status != PENTAD_OK ? pentad_last_error() : "verification failed");
        return 1;
    }

    printf("%8s %8s %8s %8s\n", "cell", "left", "right", "base");
    const int shown[] = {0, 1, 2, 3, CELLS / 8 - 1, CELLS - 1};
    for (size_t k = 0; k < sizeof shown / sizeof *shown; k++) {
        const int64_t *found = neighbors[shown[k]];
        printf("%8d %8" PRId64 " %8" PRId64 " %8" PRId64 "\n", shown[k], found[0], found[1],
               found[2]);
    }
    printf("%d cells of level %d share %d edges; verified %" PRId64 " cells\n", CELLS, LEVEL,
           count_mutual_edges(), verdict.checked);
    return 0;
}
