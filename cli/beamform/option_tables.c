/* The words of a choice are in the order of the library's enumerators. */
#include "beamform/option_tables.h"

#define LIST "A,B,...|MIN:MAX:N"
#define SELECTION "I,J,...|FIRST:LAST[:N]"

const option beamform_input_options[] = {
    {"frames", OPTION_TEXT, SELECTION, .help = "only these frames; N takes so many, evenly spaced"},
    {"transmits", OPTION_TEXT, SELECTION, .help = "only these transmits of each frame"},
    {"variable", OPTION_TEXT, "NAME", .help = "which array or object of the file to read"},
    {"scan", OPTION_TEXT, "FILE", .help = "a PICMUS or UFF file that holds the grid"},
    {0}};

const option beamform_recording_options[] = {
    {"fs", OPTION_NUMBER, "FREQUENCY", "the sampling frequency", .mistaken_as = "sample-rate",
     .unit = "Hz", .limit = OPTION_POSITIVE},
    {"fc", OPTION_NUMBER, "FREQUENCY", "the carrier; for IQ, the frequency it was mixed down by",
     .unit = "Hz", .limit = OPTION_NOT_NEGATIVE},
    {"bandwidth", OPTION_NUMBER, "PERCENT", "of the pulse; it sets the Butterworth cut-off",
     .unit = "%", .limit = OPTION_BETWEEN, .least = 1, .most = 200},
    {"c", OPTION_NUMBER, "SPEED", "the speed of sound; else 1540", .unit = "m/s",
     .limit = OPTION_POSITIVE},
    {"t0", OPTION_NUMBER, "TIME", "the time of the first sample; else 0", .unit = "s"},
    {"signal", OPTION_CHOICE, "rf|iq|quadrature",
     .help = "what a real trace holds: RF, I and Q in turn, or pairs of RF samples a quarter of "
             "a period apart"},
    {"prf", OPTION_NUMBER, "RATE", "frames a second", .unit = "Hz", .limit = OPTION_POSITIVE},
    {0}};

const option beamform_probe_options[] = {
    {"pitch", OPTION_NUMBER, "LENGTH", "from one element to the next", .unit = "m",
     .limit = OPTION_POSITIVE},
    {"radius", OPTION_NUMBER, "LENGTH", "of a convex probe; 0 is flat", .unit = "m",
     .limit = OPTION_NOT_NEGATIVE},
    {"rows", OPTION_INTEGER, "N", "of a matrix probe, whose elements are numbered along x first",
     .limit = OPTION_POSITIVE},
    {"row-pitch", OPTION_NUMBER, "LENGTH", "from one row to the next; else the pitch", .unit = "m",
     .limit = OPTION_POSITIVE},
    {"positions", OPTION_TEXT, "FILE",
     .help = "any probe: a table of each element's x, y and z, and optionally its normal nx, ny "
             "and nz"},
    {"sensitivity", OPTION_TEXT, "FILE",
     .help = "a table of an element's response at 101 angles, from -90 to 90 degrees"},
    {"lens-delay", OPTION_NUMBER, "TIME", "what the lens adds, there and back", .unit = "s"},
    {0}};

const option beamform_wave_options[] = {
    {"angles", OPTION_NUMBERS, LIST, "each transmit's steering; positive is to +x", .unit = "deg",
     .limit = OPTION_BETWEEN, .least = -89, .most = 89},
    {"elevations", OPTION_NUMBERS, LIST, "the same to +y; one value serves all", .unit = "deg",
     .limit = OPTION_BETWEEN, .least = -89, .most = 89},
    {"focus", OPTION_NUMBERS, LIST,
     "focuses each wave so far from the origin, or if negative makes it diverge from so far "
     "behind; one value serves all",
     .unit = "m"},
    {"sources", OPTION_TEXT, "FILE",
     .help = "a table of each wave's focus, x, y and z; where z is 0 or less, it diverges"},
    {"firing-elements", OPTION_TEXT, SELECTION,
     .help = "synthetic aperture: the one element that fires each transmit"},
    {"delays", OPTION_TEXT, "FILE",
     .help = "a (transmit, element) table of firing times; NaN is idle"},
    {"apodization", OPTION_TEXT, "FILE",
     .help = "a (transmit, element) table of firing strengths; 0 is idle",
     .mistaken_as = "apodisation"},
    {"clock", OPTION_CHOICE, "first-fire|origin",
     .help = "time starts when the first element fires, or when the wave passes the origin; else "
             "first-fire"},
    {"time-offsets", OPTION_NUMBERS, LIST,
     "how much later each wave is than its clock says; one value serves all", .unit = "s"},
    {"pulse-delay", OPTION_NUMBER, "TIME", "from the start of the pulse to its peak", .unit = "s",
     .mistaken_as = "time-to-peak"},
    {0}};

const option beamform_grid_options[] = {
    {"grid", OPTION_CHOICE, "cartesian|sector",
     .help = "the kind of grid; else that of the axes given, or what suits the probe and waves"},
    {"x", OPTION_RANGE, "MIN:MAX:N",
     "positions along the array, from its centre; for a sector, those of its picture", .unit = "m"},
    {"y", OPTION_RANGE, "MIN:MAX:N", "positions across the array, for a volume", .unit = "m"},
    {"z", OPTION_RANGE, "MIN:MAX:N", "depths; for a sector, those of its picture", .unit = "m"},
    {"azimuth", OPTION_RANGE, "MIN:MAX:N", "the angles of a sector's lines", .unit = "deg",
     .limit = OPTION_BETWEEN, .least = -180, .most = 180},
    {"range", OPTION_RANGE, "MIN:MAX:N", "distances from a sector's apex", .unit = "m",
     .limit = OPTION_NOT_NEGATIVE},
    {"apex", OPTION_NUMBERS, "X,Z",
     "where its lines meet; else the probe's centre, or its centre of curvature", .unit = "m"},
    {"points", OPTION_TEXT, "FILE", .help = "any pixels: a table of x, y and z"},
    {"times", OPTION_TEXT, "FILE",
     .help = "any waves: a (transmit, pixel) table of when each reaches each pixel"},
    {"weights", OPTION_TEXT, "FILE",
     .help = "a (transmit, pixel) table of each transmit's weight in each pixel"},
    {0}};

const option beamform_method_options[] = {
    {"f-number", OPTION_NUMBER, "F",
     "depth over the width of the aperture, or 0 for every element; else 1.5",
     .limit = OPTION_NOT_NEGATIVE},
    {"window", OPTION_CHOICE, "boxcar|hann|hamming|tukey",
     .help = "the weights across that aperture; else boxcar"},
    {"taper", OPTION_NUMBER, "SHARE", "how much of a Tukey window tapers; else 0.25",
     .limit = OPTION_BETWEEN, .least = 0.01, .most = 1},
    {"sensitivity-cutoff", OPTION_NUMBER, "LEVEL",
     "the aperture ends where the sensitivity falls below this", .limit = OPTION_NOT_NEGATIVE},
    {"interpolation", OPTION_CHOICE, "nearest|linear|cubic|lanczos",
     .help = "between samples, with 1, 2, 4 or 6 taps; else linear"},
    {"compounding", OPTION_CHOICE, "coherent|incoherent",
     .help = "sums the transmits' images, or their magnitudes; else coherent"},
    {"demodulation", OPTION_CHOICE, "butterworth|analytic|none",
     .help = "how RF becomes IQ; else butterworth, as in MUST"},
    {"decimation", OPTION_INTEGER, "N",
     "after demodulation, narrows the band and keeps every Nth sample", .limit = OPTION_BETWEEN,
     .least = 1, .most = 256},
    {"offset", OPTION_NUMBER, "VALUE", .help = "the value of silence, which is subtracted"},
    {"remove-mean", .help = "subtract each trace's own mean"},
    {"precision", OPTION_CHOICE, "f32|f16",
     "f16 allows -60 dB where that is faster: on a GPU, for many frames", .preset = "f32"},
    {0}};

const option beamform_picture_options[] = {
    {"dynamic-range", OPTION_NUMBER, "DB",
     "from a picture's peak down to black; else 60 for B-mode and 40 for power Doppler",
     .unit = "dB", .limit = OPTION_BETWEEN, .least = 1, .most = 200},
    {"view", OPTION_CHOICE, "xz|yz|xy",
     .help = "the plane in which a picture shows a volume's strongest values; else xz"},
    {"slice", OPTION_NUMBER, "POSITION", "shows only the plane that is nearest to this",
     .unit = "m"},
    {0}};

const option *const beamform_imaging_options[] = {
    beamform_input_options,   beamform_recording_options,
    beamform_probe_options,   beamform_wave_options,
    beamform_grid_options,    beamform_method_options,
    beamform_picture_options, NULL};
