/* pentad reduce merge: adds saved states, part by part, and reports as their verb would. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "reduce/reduce.h"
#include "reduce/results.h"
#include "reduce/state.h"

typedef struct merger {
    cli_job *job;
    state_reader *states;
    int state_count;
    state_writer *saved; /* Or NULL. */

    problem problem; /* Its result has data, of which `done` values are filled. */
    int64_t done;
    tally tally;
} merger;

static const char *operation_of(const state_reader *s)
{
    return pentad_reduce_operation_name((pentad_reduce_operation)s->header.operation);
}

static const char *shape_text(const state_reader *s)
{
    const pentad_array outline =
        pentad_array_view(NULL, PENTAD_FLOAT64, (int)s->header.rank, s->header.shape);
    return cli_shape_text(&outline);
}

static bool check_alike(const merger *m, const state_reader *s)
{
    const state_reader *first = &m->states[0];
    const state_header *a = &first->header, *b = &s->header;
    const char *name = input_name(s->path), *first_name = input_name(first->path);
    if (a->operation != b->operation)
        return cli_fail("%s: is a state of %s, and %s one of %s; merge states of one operation",
                        name, operation_of(s), first_name, operation_of(first));
    if (a->rank != b->rank || memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) != 0)
        return cli_fail(
            "%s: has results of shape %s, and %s of shape %s; merge states of one shape", name,
            shape_text(s), first_name, shape_text(first));
    return a->ddof == b->ddof || option_given(m->job->options, "ddof") ||
           cli_fail("%s: was saved with ddof %" PRId64 ", and %s with %" PRId64
                    "; choose with --ddof",
                    name, b->ddof, first_name, a->ddof);
}

/* The caller destroys `*sums`, after a failure too. */
static bool read_part(const merger *m, state_reader *s, pentad_reduce_accumulator **sums)
{
    if (!state_read_part(m->job, s, sums) || !check_alike(m, s)) return false;
    if (!option_given(m->job->options, "ddof")) return true;
    if (!reduce_has_ddof((pentad_reduce_operation)s->header.operation))
        return cli_fail_usage("%s: is a state of %s, and --ddof applies only to var and std",
                              input_name(s->path), operation_of(s));
    return cli_check(
        pentad_reduce_accumulator_set_ddof(*sums, option_integer(m->job->options, "ddof")),
        input_name(s->path));
}

static bool add_part(const merger *m, state_reader *s, pentad_reduce_accumulator *total)
{
    pentad_reduce_accumulator *sums = NULL;
    const bool ok = read_part(m, s, &sums) && job_start_clock(m->job) &&
                    cli_check(pentad_reduce_accumulator_merge(total, sums), input_name(s->path)) &&
                    job_stop_clock(m->job);
    pentad_reduce_accumulator_destroy(sums);
    return ok;
}

static pentad_type result_type(const cli_job *job, pentad_type own)
{
    const pentad_type precision = option_precision(job->options, "result-type");
    if (precision == PENTAD_TYPE_AUTO) return own;
    if (!pentad_type_is_complex(own)) return precision;
    return precision == PENTAD_FLOAT32 ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128;
}

static bool start_result(merger *m, const pentad_reduce_accumulator_info *info)
{
    const state_header *header = &m->states[0].header;
    m->problem = (problem){.options = reduce_options(info->operation), .sample_rate = NAN};
    m->problem.options.ddof = info->ddof;
    return cli_array(result_type(m->job, info->result_type), (int)header->rank, header->shape,
                     &m->problem.result);
}

static pentad_array all_values(const merger *m)
{
    const pentad_array *result = &m->problem.result;
    return pentad_vector(result->data, result->type, pentad_array_count(result));
}

static bool round_part(merger *m, pentad_reduce_accumulator *total)
{
    pentad_reduce_accumulator_info info;
    if (!cli_check(pentad_reduce_accumulator_describe(total, &info, sizeof info), NULL) ||
        (m->done == 0 && !start_result(m, &info)))
        return false;
    const pentad_array all = all_values(m);
    const pentad_array values = pentad_array_slice(&all, 0, m->done, info.shape[0]);
    if (!state_round(m->job, total, &values, &m->tally.count)) return false;
    if (m->job->verify) {
        pentad_verification verdict;
        pentad_verification_init(&verdict, sizeof verdict);
        if (!cli_check(pentad_reduce_accumulator_verify(total, &values, &verdict), NULL))
            return false;
        report_join_verifications(&m->tally.verification, &verdict, m->done);
    }
    m->done += info.shape[0];
    return !m->saved || state_append(m->saved, m->problem.result.rank, total);
}

static bool merge_part(merger *m)
{
    pentad_reduce_accumulator *total = NULL;
    bool ok = read_part(m, &m->states[0], &total);
    for (int k = 1; ok && k < m->state_count; k++) ok = add_part(m, &m->states[k], total);
    ok = ok && round_part(m, total);
    pentad_reduce_accumulator_destroy(total);
    return ok;
}

/* A day that is counted twice would give a result that looks right. */
static void note_a_repeat(const merger *m)
{
    const state_reader *end = m->states + m->state_count;
    for (const state_reader *s = m->states; s < end; s++)
        for (const state_reader *other = s + 1; other < end; other++)
            if (s->checksum == other->checksum && s->position == other->position) {
                report_note("%s and %s seem to be the same state, and both are counted",
                            input_name(s->path), input_name(other->path));
                return;
            }
}

bool reduce_merge(cli_job *job)
{
    merger m = {.job = job};
    pentad_verification_init(&m.tally.verification, sizeof m.tally.verification);
    while (option_operand(job->options, m.state_count)) m.state_count++;
    m.states = cli_alloc(m.state_count, sizeof *m.states);
    if (!m.states || !state_plan(job, &m.saved)) return false;
    for (int k = 0; k < m.state_count; k++) m.states[k].path = option_operand(job->options, k);
    do {
        if (!merge_part(&m)) return false;
    } while (m.states[0].values_left > 0);
    note_a_repeat(&m);

    const pentad_array values = all_values(&m);
    results *r = results_start(job, &m.problem);
    return r && results_add(r, &values) && state_finish(m.saved, m.problem.result.shape) &&
           results_finish(r, &m.tally) && state_commit(m.saved);
}
