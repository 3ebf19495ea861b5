/* What `pentad beamform` offers. */
#include "beamform/commands.h"

/* The choices of --clock and --demodulation are in the order of the library's enumerators. */
static const option image_options[] = {
    {"x", OPTION_RANGE, "MIN:MAX:N",
     "positions along the array, from its centre; without it, every half pitch under the array",
     .unit = "m"},
    {"z", OPTION_RANGE, "MIN:MAX:N", "depths; without it, every half wavelength of the recording",
     .unit = "m"},
    {"f-number", OPTION_NUMBER, "F",
     "depth over the width of the aperture, or 0 for every element; the file's, else 1.5",
     .limit = OPTION_NOT_NEGATIVE},
    {"demodulation", OPTION_CHOICE, "butterworth|analytic|none",
     .help = "how RF becomes IQ; without it, butterworth as in MUST for RF, and none for IQ"},
    {"precision", OPTION_CHOICE, "f32|f16",
     "f16 allows -60 dB where that is faster: on a GPU, for many frames", .preset = "f32"},
    {"dynamic-range", OPTION_NUMBER, "DB", "from white to black in a picture", .preset = "60",
     .unit = "dB", .limit = OPTION_BETWEEN, .least = 1, .most = 200},
    {"fs", OPTION_NUMBER, "FREQUENCY", "the sampling frequency", .unit = "Hz",
     .limit = OPTION_POSITIVE},
    {"fc", OPTION_NUMBER, "FREQUENCY", "the carrier; for IQ, the frequency it was mixed down by",
     .unit = "Hz", .limit = OPTION_NOT_NEGATIVE},
    {"bandwidth", OPTION_NUMBER, "PERCENT", "of the carrier; it sets the Butterworth cut-off",
     .unit = "%", .limit = OPTION_BETWEEN, .least = 1, .most = 200},
    {"pitch", OPTION_NUMBER, "LENGTH", "from one element to the next", .unit = "m",
     .limit = OPTION_POSITIVE},
    {"c", OPTION_NUMBER, "SPEED", "the speed of sound; the file's, else 1540", .unit = "m/s",
     .limit = OPTION_POSITIVE},
    {"t0", OPTION_NUMBER, "TIME", "the time of the first sample; the file's, else 0", .unit = "s"},
    {"angles", OPTION_NUMBERS, "A,B,...|MIN:MAX:N", "each transmit's steering; positive is to +x",
     .unit = "deg", .limit = OPTION_BETWEEN, .least = -89, .most = 89},
    {"clock", OPTION_CHOICE, "first-fire|origin",
     "time starts when the first element fires, or when the wave passes the array's centre",
     .preset = "first-fire"},
    {"variable", OPTION_TEXT, "NAME", .help = "which array of a .mat file holds the echoes"},
    {0}};

static const cli_result image_results[] = {
    {"images", FORMAT_ARRAY | FORMAT_PICTURE | FORMAT_FILM,
     "(frame, z, x) complex64, or float32 for RF without demodulation; as a picture, the B-mode "
     "of the first frame, and in .gif of all"},
    {0}};

static const cli_command commands[] = {
    {.verb = "image",
     .operands = "FILE",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "form images from the echoes of plane waves on a linear array",
     .details = "FILE holds real RF or complex IQ. It is a .mat as users of MUST save it, with a "
                "(sample, element, transmit, frame) array and a struct of parameters, or a (frame, "
                "transmit, element, sample) .npy. With three axes, the extra one is the transmits "
                "if there are several angles, and otherwise the frames. Options fill in what the "
                "file lacks, and override what it has. The transmits of each frame are compounded "
                "coherently.",
     .example = "pentad beamform image scan.mat --x -19mm:19mm:255 --z 5mm:50mm:300 -o scan.svg",
     .options = image_options,
     .results = image_results,
     .run = beamform_run_image},
    {0}};

static const bench_case benchmarks[] = {
    {"beamform-disk-f16", "points/s", BEAMFORM_DISK_F16, beamform_bench},
    {"beamform-disk-f32", "points/s", BEAMFORM_DISK_F32, beamform_bench},
    {"beamform-rf-f32", "points/s", BEAMFORM_RF_F32, beamform_bench},
    {"beamform-stream-link", "B/s", BEAMFORM_STREAM_LINK, beamform_bench_stream},
    {"beamform-stream-kernel", "B/s", BEAMFORM_STREAM_KERNEL, beamform_bench_stream},
    {"beamform-butterworth", "samples/s", BEAMFORM_BUTTERWORTH, beamform_bench_demodulation},
    {"beamform-analytic", "samples/s", BEAMFORM_ANALYTIC, beamform_bench_demodulation},
    {0}};

const cli_engine beamform_engine = {.name = "beamform",
                                    .summary = "ultrasound images by delay-and-sum",
                                    .commands = commands,
                                    .benchmarks = benchmarks,
                                    .demo = beamform_demo,
                                    .check = beamform_check};
