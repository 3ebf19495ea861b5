/* What `pentad beamform` offers. */
#include <limits.h>

#include "beamform/commands.h"
#include "beamform/map_writer.h"
#include "beamform/option_tables.h"

static const cli_result image_results[] = {
    {"images", MAP_FORMATS,
     "(frame, z, x), (frame, z, y, x), (frame, range, azimuth) or (frame, point): complex64, or "
     "float32 if incoherent or not demodulated; as a picture, the B-mode of the first frame, and "
     "in .gif of all"},
    {"envelope", FORMAT_ARRAY,
     "float32 magnitudes of what the pictures show, as (frame, row, column): a sector is "
     "scan-converted, with NaN outside it"},
    {0}};

static const cli_result doppler_results[] = {
    {"power", MAP_FORMATS,
     "float32 (time, z, x), or the shape of another grid: the mean of the filtered images' squared "
     "magnitudes; as a picture, the first map in dB, and in .gif all"},
    {"velocity", MAP_FORMATS, "the same shape, in m/s, axial and positive towards the probe"},
    {"times", FORMAT_ARRAY | FORMAT_TABLE,
     "seconds from the recording's first frame to the middle of each ensemble"},
    {0}};

static const cli_result simulate_results[] = {
    {"echoes", FORMAT_ARRAY | FORMAT_UFF,
     "(frame, transmit, element, sample); UFF also holds the probe, the waves and the frequencies"},
    {0}};

static const cli_command commands[] = {
    {.verb = "image",
     .operands = "FILE...",
     .least_operands = 1,
     .most_operands = INT_MAX,
     .summary = "form images from a scanner's echoes",
     .details = "FILE holds RF or IQ, as UFF, PICMUS, a MUST .mat, a Verasonics workspace, an "
                "exp_data capture, or a (frame, transmit, element, sample) .npy. Several files of "
                "one sequence are joined end to end. Options fill in what the file lacks and "
                "override what it has, and whatever is assumed is said. Without a grid from "
                "either, one is chosen that covers the recording.\n"
                "A table is text or .npy, in SI units unless a heading gives another, as in "
                "\"x (mm)\". Frames, transmits and elements are numbered from 0.",
     .example = "pentad beamform image scan.uff -o scan.svg",
     .shared_options = beamform_imaging_options,
     .results = image_results,
     .is_distributed = true,
     .run = beamform_run_image},
    {.verb = "doppler",
     .operands = "FILE...",
     .least_operands = 1,
     .most_operands = INT_MAX,
     .summary = "map the power and velocity of flow",
     .details = "FILE holds echoes, as for image, or beamformed IQ: UFF, a (z, x, frame) .mat or a "
                "(frame, z, x) .npy. Several files are one recording. Each ensemble of frames "
                "loses its largest singular components, which are the tissue, and gives one map "
                "of power and one of Kasai's velocity.",
     .example = "pentad beamform doppler scan.uff --ensemble 200 --clutter 20 -o power.svg "
                "-o velocity=v.npy",
     .options = beamform_doppler_options,
     .shared_options = beamform_imaging_options,
     .results = doppler_results,
     .run = beamform_run_doppler},
    {.verb = "info",
     .operands = "FILE...",
     .least_operands = 1,
     .most_operands = INT_MAX,
     .summary = "show what a recording holds, and what image would assume",
     .details = "Takes the options of image, and forms no images. A parameter that neither the "
                "file nor an option gives is listed with the option that supplies it.",
     .example = "pentad beamform info scan.mat",
     .shared_options = beamform_imaging_options,
     .run = beamform_run_info},
    {.verb = "simulate",
     .operands = "[FILE]",
     .most_operands = 1,
     .summary = "make the echoes of point scatterers",
     .details = "FILE is a table of scatterers, with the columns x and z, and optionally y, "
                "amplitude, and velocities vx, vy and vz. Without it there is a cross of wires. "
                "Without options the probe is a linear array of 5 MHz, with a pitch of one "
                "wavelength, that sends one unsteered plane wave.",
     .example = "pentad beamform simulate --angles -10:10:5 -o wires.uff",
     .options = beamform_simulate_options,
     .shared_options = (const option *const[]){beamform_recording_options, beamform_probe_options,
                                               beamform_wave_options, NULL},
     .results = simulate_results,
     .run = beamform_run_simulate},
    {0}};

static const bench_case benchmarks[] = {
    {"beamform-disk-f16", "points/s", BEAMFORM_BENCH_DISK | BEAMFORM_BENCH_F16, beamform_bench},
    {"beamform-disk-f32", "points/s", BEAMFORM_BENCH_DISK, beamform_bench},
    {"beamform-compound-f16", "points/s", BEAMFORM_BENCH_COMPOUND | BEAMFORM_BENCH_F16,
     beamform_bench},
    {"beamform-compound-f32", "points/s", BEAMFORM_BENCH_COMPOUND, beamform_bench},
    {"beamform-volume-f16", "points/s", BEAMFORM_BENCH_VOLUME | BEAMFORM_BENCH_F16, beamform_bench},
    {"beamform-volume-f32", "points/s", BEAMFORM_BENCH_VOLUME, beamform_bench},
    {"beamform-rf-f32", "points/s", BEAMFORM_BENCH_RF, beamform_bench},
    {"beamform-disk-hann-f16", "points/s",
     BEAMFORM_BENCH_DISK | BEAMFORM_BENCH_HANN | BEAMFORM_BENCH_F16, beamform_bench},
    {"beamform-disk-hann-f32", "points/s", BEAMFORM_BENCH_DISK | BEAMFORM_BENCH_HANN,
     beamform_bench},
    {"beamform-disk-lanczos-f16", "points/s",
     BEAMFORM_BENCH_DISK | BEAMFORM_BENCH_LANCZOS | BEAMFORM_BENCH_F16, beamform_bench},
    {"beamform-disk-lanczos-f32", "points/s", BEAMFORM_BENCH_DISK | BEAMFORM_BENCH_LANCZOS,
     beamform_bench},
    {"beamform-disk-33-f16", "points/s",
     BEAMFORM_BENCH_DISK | BEAMFORM_BENCH_ODD | BEAMFORM_BENCH_F16, beamform_bench},
    {"beamform-disk-33-f32", "points/s", BEAMFORM_BENCH_DISK | BEAMFORM_BENCH_ODD, beamform_bench},
    {"beamform-stream-link", "B/s", BEAMFORM_STREAM_LINK, beamform_bench_stream},
    {"beamform-stream-kernel", "B/s", BEAMFORM_STREAM_KERNEL, beamform_bench_stream},
    {"beamform-butterworth", "samples/s", BEAMFORM_BUTTERWORTH, beamform_bench_demodulation},
    {"beamform-analytic", "samples/s", BEAMFORM_ANALYTIC, beamform_bench_demodulation},
    {"beamform-doppler-32", "samples/s", 32, beamform_bench_doppler},
    {"beamform-doppler-200", "samples/s", 200, beamform_bench_doppler},
    {0}};

const cli_engine beamform_engine = {.name = "beamform",
                                    .summary = "ultrasound images by delay-and-sum",
                                    .commands = commands,
                                    .benchmarks = benchmarks,
                                    .demo = beamform_demo,
                                    .check = beamform_check};
