"""What pentad beamform image refuses, and what it then says."""

import numpy as np
import pytest
from echoes import (
    FC,
    FS,
    PITCH,
    PROBE,
    SAMPLING,
    T0,
    image,
    noise,
    npy,
    text,
)


@pytest.mark.parametrize("option", ["--fs", "--fc", "--pitch"])
def test_a_missing_parameter_names_its_option(pentad, option):
    at = PROBE.index(option)
    options = PROBE[:at] + PROBE[at + 2 :]
    pentad.fails("beamform", "image", npy(pentad, noise()), *options, says=["in.npy", option])


def as_options(values):
    return [word for name, value in values.items() for word in (f"--{name}", value)]


@pytest.mark.parametrize(
    ("slip", "says"),
    [
        ({"pitch": 0.3}, "--pitch 300um?"),
        ({"pitch": 3e-7}, "--pitch 300um?"),
        ({"pitch": 0.3, "fc": 0, "demodulation": "none"}, "--pitch 300um?"),
        ({"fc": 5}, "--fc 5MHz?"),
        ({"fc": 5000, "demodulation": "analytic"}, "--fc 5MHz?"),
        ({"fc": 5, "fs": 20}, "--fc 5MHz?"),
        ({"fc": 0}, "--demodulation none"),
        ({"fs": 20}, "--fs 20MHz?"),
        ({"fs": 20, "fc": 0, "demodulation": "none"}, "--fs 20MHz?"),
        ({"c": 1.54}, "--c 1.54km/s?"),
        ({"c": 1.54e6}, "--c 1.54km/s?"),
        ({"t0": 3}, "--t0 3us?"),
        ({"lens-delay": 1.2}, "--lens-delay 1.2us?"),
        ({"radius": 50}, "--radius 50mm?"),
    ],
)
def test_a_slip_of_unit_is_refused_with_what_was_meant(pentad, slip, says):
    options = as_options({"fs": FS, "fc": FC, "pitch": PITCH, "t0": T0, **slip})
    pentad.fails("beamform", "image", npy(pentad, noise()), *options, "-o", "a.npy", says=says)


@pytest.mark.parametrize(
    "values",
    [
        {"c": "1.5km/s", "fc": "50Hz", "fs": "500Hz", "pitch": "15m"},  # A towed array.
        {"c": 1500, "fc": "400kHz", "fs": "320kHz", "pitch": "2mm", "t0": 0.4},  # Sonar.
        {"c": 343, "fc": "40kHz", "fs": "1MHz", "pitch": "100mm"},  # A sparse array in air.
        {"c": 343, "fc": "300Hz", "fs": "48kHz", "pitch": "20mm"},  # Microphones.
        {"c": 6300, "fc": "1MHz", "fs": "1GHz", "pitch": "300um"},  # Metal, on an oscilloscope.
    ],
)
def test_other_media_are_imaged(pentad, values):
    image(pentad, npy(pentad, noise()), *as_options(values), "--f-number", 0, "--verify")


def spoiled(value):
    echoes = noise(2, 1).astype(type(value))
    echoes[1, 0, 3, 7] = value
    return echoes


@pytest.mark.parametrize(
    ("echoes", "options", "says"),
    [
        (noise(), ["--z", "10:35:100"], "outside the recording"),
        (noise(), ["--x", "30mm:40mm:10"], "outside the recording"),
        (noise(), ["--y", "30mm:40mm:2"], "y 30 to 40 mm"),
        (noise(), ["--z", "-1mm:5mm:10"], "behind the probe"),
        (noise(99), ["--x", "0:1mm:1e5", "--z", "3mm:5mm:1e5"], "pixels"),
        (noise(2, 3), [], "--angles"),
        (noise(3), ["--angles", "-5,5"], "3 transmits"),
        (noise()[0], [], "(frame, transmit, element, sample)"),
        (noise(0), [], "(0, 16, 150)"),
        (noise()[:, :10], [], "19 or more"),
        (noise() * 1j, ["--demodulation", "analytic"], "IQ already"),
        (np.full((16, 150), 3e38), ["--demodulation", "none"], "overflow"),
        (noise(3), ["--frames", "1:3"], "no frame 3"),
        (noise(3), ["--transmits", "1"], "no transmit 1"),
        (noise(2, 3), ["--firing-elements", "0,1,16"], "no element 16"),
        (noise(2, 3), ["--angles", "-5:5:3", "--focus", "5mm,6mm"], "--focus describes 2"),
        (noise(), ["--rows", 5], "rows"),
        (noise()[:, 1:], ["--signal", "iq"], "149 values"),
        (spoiled(np.nan), [], "frame 1, transmit 0, element 3, sample 7"),
        (spoiled(complex(0, np.inf)), [], "element 3, sample 7"),
    ],
)
def test_bad_input_is_one_line(pentad, echoes, options, says):
    name = npy(pentad, echoes)
    pentad.fails("beamform", "image", name, *PROBE, *options, "-o", "a.npy", says=says)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--frames", "2:1"], "FIRST:LAST"),
        (["--frames", "0:3:3"], "evenly spaced"),
        (["--transmits", "-1"], "from 0"),
        (["--radius", "50mm", "--rows", 2], "--radius and --rows"),
        (["--angles", 5, "--firing-elements", 0], "--angles and --firing-elements"),
        (["--focus", 0], "plane waves"),
        (["--taper", 0.5], "--window tukey"),
        (["--window", "hann", "--f-number", 0], "--f-number 1.5"),
        (["--sensitivity-cutoff", 0.6], "add --sensitivity"),
        (["--grid", "cartesian", "--azimuth", "-9:9:9"], "no use for --azimuth"),
        (["--apex", "1mm"], "X,Z"),
        (["--weights", "in.npy"], "needs the grid"),
        (["--slice", "1mm", "-o", "a.png"], "for volumes"),
    ],
)
def test_options_that_make_no_sense_are_refused(pentad, options, says):
    pentad.fails("beamform", "image", npy(pentad, noise(4)), *PROBE, *options, status=2, says=says)


@pytest.mark.parametrize(
    ("option", "content", "says"),
    [
        ("--positions", "0 0\n1e-4 0\n", ["table.csv", "2 positions", "16 elements"]),
        ("--positions", "".join(f"{0.3 * e:.1f} 0\n" for e in range(16)), "x (mm)"),
        ("--positions", "a,b\n1,2\n", "no column named x"),
        ("--positions", "x,z,nx\n1,2,1\n", "nz"),
        ("--points", "x (MHz),z\n1,2\n", "MHz"),
        ("--points", "x,z\n0,0.004\n0,nan\n", "line 3"),
        ("--points", "1 2 3 4\n", "x z, or x y z"),
        ("--delays", "0 1e-7 2e-7\n", "each of 16 elements"),
        ("--delays", " ".join(str(e / 10) for e in range(16)), "seconds"),
        ("--apodization", "1 1 1\n", "each of 16 elements"),
        ("--sources", "x,z\n0,20\n", "x (mm)"),
        ("--sensitivity", "1\n1\n", "101"),
    ],
)
def test_a_wrong_table_is_refused(pentad, option, content, says):
    options = [*(SAMPLING if option == "--positions" else PROBE), option, text(pentad, content)]
    pentad.fails("beamform", "image", npy(pentad, noise()), *options, "-o", "a.npy", says=says)


def test_another_format_is_refused(pentad):
    (pentad.folder / "in.csv").write_text("1,2\n3,4\n")
    pentad.fails("beamform", "image", "in.csv", says=["in.csv", ".npy"])
