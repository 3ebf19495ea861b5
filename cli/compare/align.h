#ifndef CLI_COMPARE_ALIGN_H
#define CLI_COMPARE_ALIGN_H

#include "compare/side.h"

/*
 * Gives both sides one shape, and makes both real or both complex. What that assumes is said in a
 * note, and sides that cannot be paired off are an error.
 */
bool sides_align(side *mine, side *right);

#endif
