#include "labels.h"

#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "cells.h"
#include "error.h"
#include "formats/element.h"
#include "quantity.h"
#include "report.h"

enum { MOST_RULES = 255, MOST_LISTED = 12 };

/* ---- Rules ---- */

static bool parse_labels(const char *text, label_rule *rule)
{
    quantity least, most;
    const char *rest = text, *first = option_next_field(&rest, ':');
    if (!parse_quantity(first, NULL, &least) || !parse_quantity(rest ? rest : first, NULL, &most))
        return false;
    *rule = (label_rule){text, least.value, most.value, .conductivity = 1};
    return least.value <= most.value;
}

static bool add_rule(label_rules *list, label_rule rule)
{
    if (list->count == MOST_RULES)
        return cli_fail_usage("over %d labels are named; join them in ranges, as MIN:MAX",
                              MOST_RULES);
    for (const label_rule *r = list->rules; r && r < list->rules + list->count; r++)
        if (r->least <= rule.most && rule.least <= r->most)
            return cli_fail_usage("the label %.15g is named twice; keep one",
                                  fmax(r->least, rule.least));
    list->rules = cli_resize(list->rules, list->count + 1, sizeof rule);
    if (list->rules) list->rules[list->count++] = rule;
    return list->rules != NULL;
}

bool labels_add_phase(label_rules *list, const char *text)
{
    list->is_phase = true;
    for (const char *rest = text; rest;) {
        label_rule rule;
        if (!parse_labels(option_next_field(&rest, ','), &rule))
            return cli_fail_usage("--phase is '%s'; use labels such as 0 or 85,170, or a range "
                                  "such as 0:100",
                                  text);
        if (!add_rule(list, rule)) return false;
    }
    return true;
}

bool labels_is_rule(const char *text)
{
    label_rule rule;
    return parse_labels(option_next_field(&text, '='), &rule) && text;
}

bool labels_add_rules(label_rules *list, const char *text)
{
    for (const char *rest = text; rest;) {
        const char *value = option_next_field(&rest, ',');
        label_rule rule;
        quantity k;
        if (!parse_labels(option_next_field(&value, '='), &rule) || !value ||
            !parse_quantity(value, NULL, &k) || k.value < 0)
            return cli_fail_usage("--conductivity is '%s'; use LABEL=K, such as 85=0.5, with a "
                                  "finite K of 0 or more",
                                  text);
        rule.conductivity = k.value;
        if (!add_rule(list, rule)) return false;
    }
    return true;
}

/* ---- What a volume holds ---- */

typedef struct label_count {
    double label;
    int64_t cells;
} label_count;

static int compare_labels(const void *a, const void *b)
{
    const double x = ((const label_count *)a)->label, y = ((const label_count *)b)->label;
    return (x > y) - (x < y);
}

const char *labels_describe(const pentad_array *labels)
{
    pentad_array cells;
    if (!cli_array_as(labels, labels->type, &cells)) return NULL;
    const int64_t count = pentad_array_count(&cells);
    label_count found[MOST_LISTED + 1];
    int kinds = 0;
    double least = INFINITY, most = -INFINITY;
    for (int64_t k = 0; k < count; k++) {
        const double label = element_real(&cells, k);
        if (label < least) least = label;
        if (label > most) most = label;
        if (kinds > MOST_LISTED || isnan(label)) continue;
        int kind = 0;
        while (kind < kinds && found[kind].label != label) kind++;
        if (kind == kinds) found[kinds++] = (label_count){label, 0};
        found[kind].cells++;
    }
    if (kinds == 0) return "nothing but NaN";
    if (kinds > MOST_LISTED) return cli_format("many values, from %.9g to %.9g", least, most);

    qsort(found, (size_t)kinds, sizeof *found, compare_labels);
    const char *text = kinds == 1 ? "only the label" : "the labels";
    for (int kind = 0; kind < kinds; kind++)
        text = cli_format("%s%s %.9g (%.3g %%)", text, kind ? "," : "", found[kind].label,
                          100 * (double)found[kind].cells / (double)count);
    return text;
}

/* ---- Applying the rules ---- */

/* The rule's position, or their count if none applies. */
static uint8_t rule_for(const label_rules *list, double label, pentad_type type)
{
    int k = 0;
    while (k < list->count && !(label >= cells_round(list->rules[k].least, type) &&
                                label <= cells_round(list->rules[k].most, type)))
        k++;
    return (uint8_t)k;
}

static void find_rules(const label_rules *list, const pentad_array *cells, uint8_t *positions)
{
    const int64_t count = pentad_array_count(cells);
    const bool is_bytes = cells->type == PENTAD_UINT8;
    uint8_t of_byte[256];
    for (int byte = 0; byte < 256; byte++) of_byte[byte] = rule_for(list, byte, PENTAD_UINT8);
#pragma omp parallel for
    for (int64_t k = 0; k < count; k++)
        positions[k] = is_bytes ? of_byte[((const uint8_t *)cells->data)[k]]
                                : rule_for(list, element_real(cells, k), cells->type);
}

static bool note_mismatches(const label_rules *list, const char *name, const pentad_array *cells,
                            const uint8_t *positions)
{
    const size_t count = (size_t)pentad_array_count(cells);
    const char *absent = "";
    for (int k = 0; k < list->count; k++)
        if (!memchr(positions, k, count))
            absent = cli_format("%s, %s", absent, list->rules[k].text);
    const bool has_others = !list->is_phase && memchr(positions, list->count, count);
    if (!*absent && !has_others) return true;

    const char *held = labels_describe(cells);
    if (!held) return false;
    if (*absent) report_note("no cell has the label %s: %s holds %s", absent + 2, name, held);
    if (has_others)
        report_note("%s holds %s; those without a --conductivity were taken as 0", name, held);
    return true;
}

static pentad_type smallest_type(const label_rules *list)
{
    pentad_type type = PENTAD_UINT8;
    for (int r = 0; r < list->count; r++) {
        const double k = list->rules[r].conductivity;
        if (k != cells_round(k, PENTAD_FLOAT32)) return PENTAD_FLOAT64;
        if (k > UINT8_MAX || k != floor(k)) type = PENTAD_FLOAT32;
    }
    return type;
}

static void spread_conductivities(const label_rules *list, const uint8_t *positions,
                                  const pentad_array *out)
{
    double of_rule[MOST_RULES + 1] = {0};
    for (int r = 0; r < list->count; r++) of_rule[r] = list->rules[r].conductivity;
    const int64_t count = pentad_array_count(out);
#pragma omp parallel for
    for (int64_t k = 0; k < count; k++) cells_set(out, k, of_rule[positions[k]]);
}

bool labels_apply(const label_rules *list, const char *name, const pentad_array *labels,
                  pentad_array *out)
{
    pentad_array cells, positions;
    if (!cli_array_as(labels, labels->type, &cells) ||
        !cli_array(PENTAD_UINT8, cells.rank, cells.shape, &positions))
        return false;
    find_rules(list, &cells, positions.data);
    if (!note_mismatches(list, name, &cells, positions.data)) return false;

    const pentad_type type = smallest_type(list);
    *out = positions;
    if (type != PENTAD_UINT8 && !cli_array(type, cells.rank, cells.shape, out)) return false;
    spread_conductivities(list, positions.data, out);
    if (type != PENTAD_UINT8) cli_free(positions.data);
    return true;
}
