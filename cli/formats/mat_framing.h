/* matio reads a cut or damaged version 5 file as zeros, so its framing is checked beforehand. */
#ifndef CLI_FORMATS_MAT_FRAMING_H
#define CLI_FORMATS_MAT_FRAMING_H

#include "formats/input.h"

enum { MAT_HEADER_BYTES = 128, MAT_DEEPEST_NESTING = 64 };

/* Every element is whole, passes its checksum if compressed, and holds what its shape says. */
bool mat_check_framing(const input_file *file);

#endif
