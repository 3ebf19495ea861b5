/* Tipsy files; and checkpoints, which are read as bodies and then resumed. */
#include <math.h>

#include "fuzz.h"
#include "nbody/tipsy.h"

/* A run with many outputs to a step is sound, but slow. */
static bool has_many_outputs(const uint8_t *bytes, size_t size)
{
    enum { TIME_STEP_AT = 104, VALUE_AT = 24, MOST_TO_A_STEP = 20 };

    const uint8_t *record = memmem(bytes, size, "every", sizeof "every");
    double step, every;
    if (!record || record + VALUE_AT + sizeof every > bytes + size) return false;
    memcpy(&step, bytes + TIME_STEP_AT, sizeof step);
    memcpy(&every, record + VALUE_AT, sizeof every);
    return every != 0 && fabs(step) > MOST_TO_A_STEP * fabs(every);
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    const input_file file = fuzz_file("in", bytes, size);
    const bool is_checkpoint = input_starts_with(&file, "PENTADNB");
    if (!is_checkpoint && !tipsy_matches(&file)) return cli_fail("it is for another target");
    if (is_checkpoint) fuzz_mend_envelope(bytes, size);
    fuzz_save("in", bytes, size);
    if (!is_checkpoint) return fuzz_command("nbody convert in -o out.tipsy -o out.csv");
    if (!fuzz_command("nbody info in")) return false;
    fuzz_start_over();
    return fuzz_command(has_many_outputs(bytes, size) ? "nbody resume in --steps 0"
                                                      : "nbody resume in --steps 12");
}
