/* Where the errors are, as a picture or as lines of text. Neither hides a lone wrong value. */
#ifndef CLI_COMPARE_MAP_H
#define CLI_COMPARE_MAP_H

#include "compare/comparison.h"
#include "figures/figure.h"

bool error_map_figure(const comparison *c, figure *out);
bool error_map_report(const comparison *c);

#endif
