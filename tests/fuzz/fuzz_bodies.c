/* Tipsy files; and checkpoints, which are read as bodies and then resumed. */
#include "fuzz.h"
#include "nbody/tipsy.h"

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
    return fuzz_command("nbody resume in --steps 12");
}
