/* The commands of the nbody engine. */
#include "nbody/commands.h"

static const option *const for_forces[] = {law_options, precision_options, method_options, NULL};
static const option *const for_make[] = {byte_order_options, NULL};
static const option *const for_convert[] = {law_options, byte_order_options, NULL};

#define ABOUT_BODIES                                                                               \
    "BODIES is a GADGET-style HDF5 snapshot, a Tipsy file, a run's checkpoint, an (n, 7) .npy of " \
    "m x y z vx vy vz, or a table: with those columns, with an id before them (NBabel), with x, "  \
    "y, vx, vy, mass (COM4521), or with named columns in any order. Any consistent units will do."

static const cli_command commands[] = {
    {.verb = "forces",
     .operands = "BODIES",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "each body's acceleration and potential, and the energy",
     .details = "Sums the gravity of every pair of bodies, or with --method that of many bodies "
                "far faster, to a tolerance. " ABOUT_BODIES,
     .example = "pentad nbody forces galaxy.tab.gz --softening 0.025 --verify -o forces.npy",
     .options = forces_options,
     .shared_options = for_forces,
     .results = forces_results,
     .is_distributed = true,
     .run = nbody_forces},
    {.verb = "run",
     .operands = "BODIES --until T",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "follow the bodies in time, and write snapshots, a log or a film",
     .details = "Moves the bodies under their own gravity, and reports how well the steps "
                "kept the energy. What is written on the way changes no bit of the run. --verify "
                "retakes the last step. " ABOUT_BODIES,
     .example = "pentad nbody run cluster.npy --integrator hermite --until 10 --every 0.125 "
                "--log log.csv --density 256 --smooth 1 --checkpoint run.ckpt -o end.hdf5 "
                "-o film=cluster.gif",
     .options = run_options,
     .shared_options = run_shared_options,
     .results = run_results,
     .is_long = true,
     .is_distributed = true,
     .run = nbody_run},
    {.verb = "resume",
     .operands = "FILE",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "go on with a run from its checkpoint",
     .details = "Ends with the same bits in every file as an unbroken run, on the same machine and "
                "back end. FILE has the run's settings; --until or --steps gives it a later end, "
                "and -o other results than those first asked for. A checkpoint from Python or C "
                "needs an end.",
     .example = "pentad nbody resume run.ckpt --until 20",
     .shared_options = resume_shared_options,
     .results = run_results,
     .is_long = true,
     .is_distributed = true,
     .run = nbody_resume},
    {.verb = "make",
     .operands = "plummer|square|galaxy|merger|figure-eight|pythagorean|kepler|outer-solar-system",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "bodies to start from: a cluster, a galaxy, a merger or a known problem",
     .details =
         "Four models are drawn at random, with -n bodies and G = 1. plummer is a star cluster of "
         "mass 1 and energy near -1/4, and square is bodies at rest in the unit square. galaxy is "
         "a disc, a bulge and a halo in equilibrium, and merger is two of them on their way to "
         "meet. The problems with known answers are figure-eight, pythagorean, kepler and "
         "outer-solar-system. HDF5 keeps the types, G and the softening.",
     .example = "pentad nbody make merger -n 20000 -o merger.hdf5",
     .options = make_options,
     .shared_options = for_make,
     .results = make_results,
     .run = nbody_make},
    {.verb = "info",
     .operands = "BODIES",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "what a file of bodies holds",
     .details = "Gives the bodies of each type, the time, the units, G and the softenings, and the "
                "sums that need no forces. " ABOUT_BODIES,
     .example = "pentad nbody info snapshot_000.hdf5",
     .options = info_options,
     .run = nbody_info},
    {.verb = "convert",
     .operands = "BODIES -o FILE",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "write the bodies in another format",
     .details = "Keeps the ids, types, units, time and force law where the format has a place for "
                "them, and says where it has none. .hdf5 keeps everything. " ABOUT_BODIES,
     .example = "pentad nbody convert snapshot_000.hdf5 --types disc -o disc.tipsy",
     .options = convert_options,
     .shared_options = for_convert,
     .results = convert_results,
     .run = nbody_convert},
    {0}};

const cli_engine nbody_engine = {.name = "nbody",
                                 .summary = "gravity between point masses",
                                 .commands = commands,
                                 .benchmarks = nbody_benchmarks,
                                 .huge_benchmark = &nbody_huge_benchmark,
                                 .demo = nbody_demo,
                                 .check = nbody_check};
