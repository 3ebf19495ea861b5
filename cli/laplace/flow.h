/* What a solution says of the flow through the box's sides. */
#ifndef CLI_LAPLACE_FLOW_H
#define CLI_LAPLACE_FLOW_H

#include "fields.h"

/* The axis whose two sides alone drive the flow, or -1. */
int flow_driven_axis(const solution *s);

/* Reports the outflows, a driven axis's conductance, and what would make either misleading. */
bool flow_report(pentad_context *ctx, const solution *s, const pentad_laplace_report *report);

#endif
