/* The commands of the nbody engine. */
#include "nbody/commands.h"

static const option *const for_forces[] = {law_options, precision_options, NULL};
static const option *const for_run[] = {law_options, precision_options, byte_order_options, NULL};
static const option *const for_make[] = {byte_order_options, NULL};
static const option *const for_convert[] = {law_options, byte_order_options, NULL};

#define ABOUT_BODIES                                                                               \
    "BODIES is a GADGET-style HDF5 snapshot, a Tipsy file, an (n, 7) .npy of m x y z vx vy vz, "   \
    "or a table: with those columns, with an id before them (NBabel), with x, y, vx, vy, mass "    \
    "(COM4521), or with named columns in any order. Any consistent units will do."

static const cli_command commands[] = {
    {.verb = "forces",
     .operands = "BODIES",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "each body's acceleration and potential, and the energy",
     .details = "Sums the gravity of every pair of bodies. " ABOUT_BODIES,
     .example = "pentad nbody forces galaxy.tab.gz --softening 0.025 --verify -o forces.npy",
     .options = forces_options,
     .shared_options = for_forces,
     .results = forces_results,
     .run = nbody_forces},
    {.verb = "run",
     .operands = "BODIES --dt DT",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "follow the bodies in time, and map their density",
     .details = "Takes equal steps, with the gravity of every pair, and reports how well they kept "
                "the energy. --verify retakes the last step. " ABOUT_BODIES,
     .example = "pentad nbody run cluster.npy --dt 0.01 --steps 100 --softening 0.05 "
                "--density 128 --box -2,2 -o end.npy -o density-sum=map.png",
     .options = run_options,
     .shared_options = for_run,
     .results = run_results,
     .run = nbody_run},
    {.verb = "make",
     .operands = "plummer|square",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "draw bodies to start from",
     .details =
         "plummer is a star cluster in equilibrium, with G = 1, mass 1 and energy near -1/4. "
         "square is bodies at rest in the unit square. Each body has mass 1/N.",
     .example = "pentad nbody make plummer -n 10000 --seed 1 -o cluster.npy",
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
                                 .demo = nbody_demo,
                                 .check = nbody_check};
