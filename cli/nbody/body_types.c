/* The types of bodies: their names, and what the bodies of each have in common. */
#include <strings.h>

#include "nbody/bodies.h"
#include "quantity.h"

enum { NAMED_TYPES = BODY_BLACK_HOLE + 1, SPELLINGS = 3 };

static const char *const type_names[NAMED_TYPES][SPELLINGS] = {
    {"gas"},   {"halo", "dark", "dm"}, {"disc", "disk"},
    {"bulge"}, {"star", "stars"},      {"black-hole", "bh", "bndry"}};

const char *body_type_name(int type)
{
    return type < NAMED_TYPES ? type_names[type][0] : NULL;
}

const char *body_type_describe(int type)
{
    return body_type_name(type) ? cli_format("type %d (%s)", type, body_type_name(type))
                                : cli_format("type %d", type);
}

bool body_type_parse(const char *option_name, const char *text, int *out)
{
    for (*out = 0; *out < NAMED_TYPES; ++*out)
        for (int k = 0; k < SPELLINGS && type_names[*out][k]; k++)
            if (strcasecmp(text, type_names[*out][k]) == 0) return true;
    int64_t number;
    if (!parse_count(text, &number) || number < 0 || number >= BODY_TYPES)
        return cli_fail_usage("%s: there is no type '%s'; use a number from 0 to %d, or gas, halo, "
                              "disc, bulge, star or black-hole",
                              option_name, text, BODY_TYPES - 1);
    *out = (int)number;
    return true;
}

void bodies_group(const bodies *b, body_group groups[BODY_TYPES])
{
    for (int type = 0; type < BODY_TYPES; type++) groups[type] = (body_group){0};
    for (int64_t row = 0; row < b->count; row++) {
        body_group *group = &groups[body_type(b, row)];
        const bool is_first = group->count++ == 0;
        body_range_add(&group->mass, b->rows[row][BODY_M], is_first);
        if (b->softenings) body_range_add(&group->softening, b->softenings[row], is_first);
    }
}
