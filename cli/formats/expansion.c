#include "formats/expansion.h"

#include "arena.h"
#include "error.h"

/* Measurements shrink by far less. Masks may shrink by more, so it is no fault in itself. */
enum { GREATEST_USUAL_RATIO = 100 };

bool expansion_is_excessive(double stored, double expanded)
{
    return expanded > GREATEST_USUAL_RATIO * stored && expanded > (double)pentad_host_memory() / 2;
}

bool expansion_check(const char *subject, double stored, double expanded)
{
    return !expansion_is_excessive(stored, expanded) ||
           cli_fail("%s would expand from %.3g MB to about %.3g GB, over half of the memory; if it "
                    "is not damaged, store it uncompressed",
                    subject, stored / 1e6, expanded / 1e9);
}
