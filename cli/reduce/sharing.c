/* Whether several ranks can each read a part of the inputs. */
#include <string.h>

#include "reduce/state.h"
#include "reduce/verb_problem.h"
#include "team.h"

/* The ranks' messages follow from this. A SigMF dataset is no operand, so nothing has compared it.
 */
static bool check_is_alike(const source *s)
{
    int64_t own[PENTAD_MAX_RANK + 3] = {(int64_t)source_element_size(s), s->is_fortran,
                                        s->is_seekable};
    memcpy(own + 3, s->shape, (size_t)s->rank * sizeof *s->shape);
    const char *all = team_gather(own, sizeof own);
    for (int rank = 1; all && rank < team_size(); rank++)
        if (memcmp(all + (size_t)rank * sizeof own, all, sizeof own) != 0)
            return cli_fail("%s: has other samples on rank %d than on rank 0; put it where all "
                            "ranks share it",
                            s->name, rank);
    return all != NULL;
}

static const source *find_stream(const problem *p)
{
    for (int k = 0; k < problem_inputs(p); k++)
        if (!problem_source(p, k)->is_seekable) return problem_source(p, k);
    return NULL;
}

/* A table's runs come in no order that a rank can choose, so all must go into the same sums. */
static bool can_deal_rows(const problem *p)
{
    const source *x = problem_source(p, 0), *y = problem_last_source(p);
    return x->can_be_dealt && y->can_be_dealt && strcmp(x->name, y->name) == 0 &&
           x->rank == y->rank && p->series == NO_SERIES && !problem_keeps_axis_0(p) &&
           p->spans[0].count == ENDLESS && p->spans[0].lag == 0 &&
           problem_width(p) <= MOST_OPEN_SUMS;
}

bool inputs_share(const problem *p, int *ranks)
{
    for (int k = 0; k < problem_inputs(p); k++)
        if (!check_is_alike(problem_source(p, k))) return false;
    const source *stream = find_stream(p);
    *ranks = stream && !can_deal_rows(p) ? 1 : team_size();
    if (stream && *ranks < team_size())
        report_note("%s: %s, so rank 0 did all the work; %s", stream->name,
                    stream->can_be_dealt ? "this job reads the table in order" : "is compressed",
                    stream->can_be_dealt ? "save it as .npy" : "unpack it");
    return true;
}
