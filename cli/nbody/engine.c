/* The commands of the nbody engine, and their options. */
#include "nbody/commands.h"

/* From this row on, the options of run are also those of forces. */
enum { FIRST_SHARED_OPTION = 5 };

static const option run_options[] = {
    {.name = "dt",
     .kind = OPTION_NUMBER,
     .value = "DT",
     .help = "the time step, negative to run backwards; required without a preset"},
    {.name = "steps",
     .kind = OPTION_INTEGER,
     .value = "N",
     .help = "how many steps to take",
     .required = true,
     .limit = OPTION_NOT_NEGATIVE},
    {.name = "integrator",
     .kind = OPTION_CHOICE,
     .value = "leapfrog|euler|symplectic-euler", /* In the order of pentad_nbody_integrator. */
     .help = "leapfrog is of second order, and the others of first",
     .preset = "leapfrog"},
    {.name = "density",
     .kind = OPTION_INTEGER,
     .value = "D",
     .help = "map the share of the mass in each of D x D cells, seen along z",
     .limit = OPTION_BETWEEN,
     .least = 1,
     .most = 65536},
    {.name = "box",
     .kind = OPTION_TEXT,
     .value = "XMIN,XMAX[,YMIN,YMAX]",
     .help = "the edges of that map; two numbers serve both axes",
     .preset = "0,1"},
    [FIRST_SHARED_OPTION] = {.name = "G",
                             .kind = OPTION_NUMBER,
                             .value = "G",
                             .help =
                                 "the gravitational constant in the file's units; 6.6743e-11 in SI",
                             .preset = "1",
                             .limit = OPTION_POSITIVE},
    {.name = "softening",
     .kind = OPTION_NUMBER,
     .value = "LENGTH",
     .help = "Plummer softening, in the unit of the positions",
     .mistaken_as = "eps",
     .preset = "0",
     .limit = OPTION_NOT_NEGATIVE},
    {.name = "precision",
     .kind = OPTION_CHOICE,
     .value = "f64|f32",
     .help = "of the forces; results are stored as float64 either way",
     .preset = "f64"},
    {.name = "preset",
     .kind = OPTION_CHOICE,
     .value = "com4521",
     .help = "the COM4521 model: G 9.8, softening 2, Euler steps of 0.01, and its activity "
             "map; other options override it"},
    {.name = "seed",
     .kind = OPTION_INTEGER,
     .value = "S",
     .help = "for the coordinates that a COM4521 file leaves empty",
     .preset = "0",
     .limit = OPTION_NOT_NEGATIVE},
    {0}};

static const option make_options[] = {{.name = "n",
                                       .kind = OPTION_INTEGER,
                                       .value = "N",
                                       .help = "how many bodies",
                                       .required = true,
                                       .one_dash = true,
                                       .limit = OPTION_POSITIVE},
                                      {.name = "seed",
                                       .kind = OPTION_INTEGER,
                                       .value = "S",
                                       .help = "a seed gives the same bodies on every machine",
                                       .preset = "0",
                                       .limit = OPTION_NOT_NEGATIVE},
                                      {0}};

enum { DATA = FORMAT_ARRAY | FORMAT_TABLE };

static const cli_result forces_results[] = {
    {"forces", DATA, "(n, 4): ax, ay, az and the potential"}, {0}};

static const cli_result run_results[] = {
    {"bodies", DATA, "(n, 7): m x y z vx vy vz after the last step"},
    {"density", DATA | FORMAT_PICTURE, "(y, x): the map of the last step"},
    {"density-sum", DATA | FORMAT_PICTURE, "(y, x): the sum of the maps of all steps"},
    {0}};

static const cli_result make_results[] = {{"bodies", DATA, "(n, 7): m x y z vx vy vz"}, {0}};

#define ABOUT_BODIES                                                                               \
    "BODIES is an (n, 7) .npy of m x y z vx vy vz, or a table: with those columns, with an id "    \
    "before them (NBabel), with x, y, vx, vy, mass (COM4521), or with named columns in any "       \
    "order. Any consistent units will do."

static const cli_command commands[] = {
    {.verb = "forces",
     .operands = "BODIES",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "each body's acceleration and potential, and the energy",
     .details = "Sums the gravity of every pair of bodies. " ABOUT_BODIES,
     .example = "pentad nbody forces galaxy.tab.gz --softening 0.025 --verify -o forces.npy",
     .options = run_options + FIRST_SHARED_OPTION,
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
     .results = make_results,
     .run = nbody_make},
    {0}};

const cli_engine nbody_engine = {.name = "nbody",
                                 .summary = "gravity between point masses",
                                 .commands = commands,
                                 .benchmarks = nbody_benchmarks,
                                 .demo = nbody_demo,
                                 .check = nbody_check};
