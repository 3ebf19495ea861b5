#include "option_tables.h"

#define RESIDUAL_OPTION(preset)                                                                    \
    {"residual",                                                                                   \
     OPTION_NUMBER,                                                                                \
     "R",                                                                                          \
     "stop at |b - A u| <= R |b|; only the default yields to rounding",                            \
     preset,                                                                                       \
     .mistaken_as = "tolerance",                                                                   \
     .limit = OPTION_POSITIVE}

/* The choices are in the order of pentad_laplace_fixed_rule. */
#define FIXED_RULE_OPTION                                                                          \
    {"fixed-rule", OPTION_CHOICE, "surface|center",                                                \
     "where a fixed cell has its value: up to its faces, or at its centre", .preset = "surface"}

const option solve_options[] = {
    {"conductivity", OPTION_TEXT, "K|FILE|LABEL=K",
     "k, 0 or more; else 1. Beside a FILE of labels, LABEL=K gives each its own",
     .repeatable = true},
    {"source", OPTION_TEXT, "F|FILE", .help = "f, for each unit of volume; else 0"},
    {"fixed", OPTION_TEXT, "U|FILE", .help = "the values of the fixed cells; NaN or empty is free"},
    {"nodata", OPTION_TEXT, "V", .help = "another value that marks a free cell in --fixed"},
    FIXED_RULE_OPTION,
    {"side", OPTION_TEXT, "SIDE=KIND[:V|FILE]",
     "SIDE is x-, x+, y-, y+, z-, z+, an axis for both its sides, or all. After it comes "
     "dirichlet:U (on the side), ghost:U (one cell out), neumann:Q (inflow for each unit of area), "
     "robin:H:U (outflow H (u - U)), periodic or insulated, the default. A FILE in place of a "
     "number has one for each face",
     .mistaken_as = "boundary", .repeatable = true},
    {"guess", OPTION_TEXT, "U|FILE",
     .help = "where to start, such as an earlier potential; else 0"},
    RESIDUAL_OPTION("1e-8"),
    {0}};

const option tortuosity_options[] = {
    {"phase", OPTION_TEXT, "V[,V]", "the labels that conduct; MIN:MAX is a range, ends included",
     .mistaken_as = "label"},
    {"conductivity", OPTION_TEXT, "LABEL=K",
     "instead of --phase, a label's conductivity, with 0 for those not named; or the word values, "
     "if the cells hold conductivities",
     .repeatable = true},
    {"axis", OPTION_CHOICE, "x|y|z|all|0|1|2",
     "of the flow, by letter or NumPy's number; a stack's pages are z", "all",
     .mistaken_as = "direction"},
    {"crop", OPTION_TEXT, "SLICES",
     .help = "the part to use, as NumPy slices it (0:64,0:64,0:64 is z, y, x, and leaves 64 out) "
             "or by name (x=0:64,z=10:); N alone is a corner of N cells a side"},
    {"tolerance", OPTION_NUMBER, "T", "the relative error allowed in the answer", "1e-5",
     .mistaken_as = "residual", .limit = OPTION_BETWEEN, .least = 1e-12, .most = 0.1},
    {0}};

const option impedance_options[] = {
    {"dielectric", OPTION_TEXT, "RRGGBB=ER", "a colour's relative permittivity", .mistaken_as = "d",
     .repeatable = true},
    FIXED_RULE_OPTION,
    {"spacing", OPTION_TEXT, "H|x=H,y=H",
     .help = "a pixel's sides, for the field's scale or if pixels are not square"},
    RESIDUAL_OPTION("1e-8"),
    {0}};

const option fill_options[] = {
    {"nodata", OPTION_TEXT, "V",
     .help = "a value that marks a void, or RRGGBB in a colour picture. NaN, the file's own nodata "
             "value and transparency always do"},
    {"mask", OPTION_TEXT, "FILE", .help = "a grid that is not 0 in the cells to fill"},
    RESIDUAL_OPTION("1e-10"),
    {0}};

const option iteration_limit_options[] = {{"max-iterations", OPTION_INTEGER, "N",
                                           "give up after so many, with status 3", "500",
                                           .limit = OPTION_BETWEEN, .least = 0, .most = 1000000},
                                          {0}};

const option grid_file_options[] = {
    {"size", OPTION_TEXT, "x=N,y=N[,z=N]", "the cells along each axis, where no file says",
     .mistaken_as = "shape"},
    {"spacing", OPTION_TEXT, "H|x=H,y=H[,z=H]",
     .help = "a cell's sides, such as 2.5, 1/64, 5um or 25ft (a unit converts to metres); else the "
             "file's, or 1"},
    {"input-type", OPTION_TEXT, "TYPE",
     "the file has no header, and holds --size cells, x fastest, of uint8, int16, float32 and so "
     "on (int16be is big-endian), or bits, the most significant first",
     .mistaken_as = "raw"},
    {"skip-bytes", OPTION_INTEGER, "N", "bytes before a raw file's cells", .mistaken_as = "offset",
     .limit = OPTION_NOT_NEGATIVE},
    {"variable", OPTION_TEXT, "NAME",
     .help = "the property to read from an Eclipse GRDECL file; else its only one, or PERMX",
     .mistaken_as = "keyword"},
    {"view", OPTION_CHOICE, "xy|xz|yz",
     "the plane in which pictures show a volume; else one that holds the flow",
     .mistaken_as = "plane"},
    {"layer", OPTION_INTEGER, "N", "the layer that they show, from 0; else the middle one",
     .mistaken_as = "slice", .limit = OPTION_NOT_NEGATIVE},
    {0}};

const option relax_options[] = {
    {.name = "sweeps",
     .kind = OPTION_INTEGER,
     .value = "N",
     .help = "how many sweeps, 0 or more",
     .required = true,
     .limit = OPTION_NOT_NEGATIVE},
    {.name = "precision",
     .kind = OPTION_CHOICE,
     .value = "f32|f64",
     .help = "of the sweeps and the result (default: f32 for float32 and float16, else f64)"},
    {0}};
