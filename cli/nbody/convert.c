/* pentad nbody convert. */
#include "nbody/commands.h"

const option convert_options[] = {
    {.name = "types",
     .kind = OPTION_TEXT,
     .value = "TYPE,...",
     .help = "keep only these, by number or as gas, halo, disc, bulge, star and black-hole"},
    {0}};

const cli_result convert_results[] = {{"bodies", BODY_FORMATS, "the same bodies"}, {0}};

static void move_body(bodies *b, int64_t from, int64_t to)
{
    for (int value = 0; value < BODY_COLUMNS; value++) b->rows[to][value] = b->rows[from][value];
    b->types[to] = b->types[from];
    if (b->ids) b->ids[to] = b->ids[from];
    if (b->softenings) b->softenings[to] = b->softenings[from];
}

static bool keep_types(const char *list, bodies *b)
{
    bool is_kept[BODY_TYPES] = {false};
    const char *rest = list;
    for (const char *word; (word = option_next_field(&rest, ','));) {
        int type;
        if (!body_type_parse("--types", word, &type)) return false;
        is_kept[type] = true;
    }
    if (!b->types) return cli_fail("%s: has no types; leave --types out", b->name);

    int64_t kept = 0;
    for (int64_t row = 0; row < b->count; row++)
        if (is_kept[b->types[row]]) move_body(b, row, kept++);
    if (kept == 0)
        return cli_fail("%s: has no bodies of --types %s; pentad nbody info lists its types",
                        b->name, list);
    bodies_truncate(b, kept);
    return true;
}

bool nbody_convert(cli_job *job)
{
    if (!job_wants(job, "bodies", BODY_FORMATS))
        return cli_fail_usage("nbody convert needs -o FILE, whose extension picks the format");
    const char *types = option_text(job->options, "types");
    bodies b;
    if (!bodies_read(job, nbody_uses_com4521(job), &b) || (types && !keep_types(types, &b)) ||
        !nbody_apply_law_options(job, &b))
        return false;
    b.is_converted = true;

    report_line("%s: %s, %s", b.name, b.format, bodies_describe(&b));
    report_value("format", json_string(b.format));
    report_value("bodies", json_integer(b.count));
    report_value("dimensions", json_integer(b.dimensions));
    if (job->verify) report_note("convert computes nothing, so --verify checked nothing");
    return bodies_deliver(job, &b);
}
