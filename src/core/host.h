/* Facts about the host: its processor, clock and floating-point mode. */
#ifndef PENTAD_CORE_HOST_H
#define PENTAD_CORE_HOST_H

#include "core/base.h"

PENTAD_BEGIN_C

typedef enum pentad_isa { PENTAD_ISA_BASELINE, PENTAD_ISA_AVX2, PENTAD_ISA_AVX512 } pentad_isa;

/* The widest instruction set that the processor has, or the one that PENTAD_ISA names. */
pentad_status pentad_host_isa(pentad_isa *isa);
const char *pentad_isa_name(pentad_isa isa);

const char *pentad_host_name(void);

/* Seconds on a monotonic clock. */
double pentad_host_clock(void);

/* Whether this process was forked after the library loaded. */
bool pentad_host_is_forked(void);

/* Sets round-to-nearest with subnormals, and gives the mode to restore. */
typedef uint64_t pentad_float_mode;
pentad_float_mode pentad_float_mode_reset(void);
void pentad_float_mode_restore(pentad_float_mode mode);

PENTAD_END_C

#endif
