/* Labelled volumes, and the conductivity that --phase or --conductivity LABEL=K gives them. */
#ifndef CLI_LAPLACE_LABELS_H
#define CLI_LAPLACE_LABELS_H

#include "options.h"

typedef struct label_rule {
    const char *text;   /* The labels, as typed. */
    double least, most; /* Both included. */
    double conductivity;
} label_rule;

typedef struct label_rules {
    label_rule *rules;
    int count;
    bool is_phase; /* So the other labels are meant to be void. */
} label_rules;

/* Adds the rules of "V,V,MIN:MAX", with a conductivity of 1. */
bool labels_add_phase(label_rules *list, const char *text);

/* Whether the text starts "LABEL=", as no file's name is likely to. */
bool labels_is_rule(const char *text);

/* Adds the rules of "LABEL=K,LABEL=K". */
bool labels_add_rules(label_rules *list, const char *text);

/*
 * Each cell's conductivity, contiguous and in the smallest type that holds the rules' exactly. It
 * is 0 where no rule applies. Notes tell of such cells, and of rules that apply nowhere.
 */
bool labels_apply(const label_rules *list, const char *name, const pentad_array *labels,
                  pentad_array *out);

/* "the labels 0 (45 %), 85 (55 %)", or the range if there are many. NULL after a failure. */
const char *labels_describe(const pentad_array *labels);

#endif
