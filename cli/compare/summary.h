#ifndef CLI_COMPARE_SUMMARY_H
#define CLI_COMPARE_SUMMARY_H

#include "compare/diagnosis.h"

/* The readable lines, the JSON's `compare`, and status 3 if a value is beyond the tolerance. */
bool comparison_report(const diagnosis *d);

#endif
