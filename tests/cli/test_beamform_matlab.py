"""MATLAB's files as users of MUST save them, and matrix captures."""

import zlib

import numpy as np
import pytest
from resources import not_sanitized, peak_bytes
from scanner_files import (
    FC,
    POINT,
    C,
    convex,
    direction,
    distance,
    image,
    in_phase,
    linear,
    look,
    matrix,
    measure,
    pulses,
    save_mat,
    says,
)

FS, T0 = 20e6, 3.01e-6
TIMES = T0 + np.arange(440) / FS
ANGLES = np.radians([-15, 0, 10])
PARAM = {"fs": FS, "fc": FC, "pitch": 0.3e-3, "t0": T0}

HEADINGS = np.array([direction(angle) for angle in ANGLES])
LAUNCHES = HEADINGS @ linear().T / C
DELAYS = LAUNCHES - LAUNCHES.min(axis=1, keepdims=True)
OUTWARD = HEADINGS @ POINT / C - LAUNCHES.min(axis=1)
ECHOES = pulses(TIMES, np.add.outer(OUTWARD, distance(linear(), POINT) / C))
SCAN = {"RF": ECHOES[1].real.T, "param": PARAM}
EVERY_ELEMENT = ["--f-number", 0]

# ---- MUST ----


@pytest.mark.parametrize(
    "variables",
    [
        {"param": {**PARAM, "TXangle": ANGLES, "name": "L7-4", "radius": np.inf}, "c": 1540},
        {"p": {**PARAM, "TXdelay": DELAYS, "none": np.zeros(0)}, "picture": np.eye(3)},
        {"runs": ({**PARAM, "TXdelay": np.where(np.arange(32) == 5, np.nan, DELAYS).T},)},
        {"Fs": FS, "fc": FC, "width": 0.27e-3, "kerf": 0.03e-3, "t0": T0, "txangle": ANGLES},
    ],
)
def test_parameters_are_found_as_people_save_them(pentad, mat_version, variables):
    rf = np.multiply.outer([1, -2], ECHOES.real)
    name = save_mat(pentad, {"RF": rf.T, **variables}, mat_version)
    assert look(pentad, name, *EVERY_ELEMENT)[0] == in_phase([96, -192])


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_an_option_beats_the_file(pentad, mat_version, dtype):
    iq = (ECHOES[1] * np.exp(-2j * np.pi * FC * TIMES)).astype(dtype)
    variables = {"a": iq.T, "b": np.eye(30), "param": {**PARAM, "c": 1400}}
    name = save_mat(pentad, variables, mat_version)
    pentad.fails("beamform", "image", name, says=["a, b", "--variable"])
    assert look(pentad, name, "--variable", "a", "--c", C, *EVERY_ELEMENT)[0] == in_phase([32])


def test_options_for_the_waves_keep_what_else_the_file_says(pentad):
    name = save_mat(pentad, {"RF": ECHOES.real.T, "param": {**PARAM, "TXangle": ANGLES}})
    assert look(pentad, name, "--elevations", "0,0,0", *EVERY_ELEMENT)[0] == in_phase([96])

    fires = np.arange(32) >= 20
    outward = HEADINGS[2] @ POINT / C - LAUNCHES[2, fires].min()
    rf = pulses(TIMES, outward + distance(linear(), POINT) / C).real
    name = save_mat(pentad, {"RF": rf.T, "param": {**PARAM, "TXapodization": 1.0 * fires}})
    assert look(pentad, name, "--angles", 10, *EVERY_ELEMENT)[0] == in_phase([32])

    name = save_mat(pentad, {"RF": ECHOES.real.T, "param": {**PARAM, "TXdelay": DELAYS}})
    pentad.fails("beamform", "image", name, "--focus", "9mm,9mm,9mm", says="--angles")


def test_joined_files_each_lose_their_own_offset(pentad):
    for offset in 128, 100:
        rf = np.round(offset + 90 * SCAN["RF"]).astype(np.uint8)
        (pentad.folder / save_mat(pentad, {**SCAN, "RF": rf})).rename(
            pentad.folder / f"{offset}.mat"
        )
    images, _ = image(pentad, "128.mat", "100.mat", "--demodulation", "none")
    assert abs(images[1] - images[0]).max() < 1e-4 * abs(images[0]).max()


def test_delays_that_make_no_known_wave_are_noted(pentad):
    for scatter, is_noted in (0, False), (0.4e-6, True):
        delays = np.round((DELAYS[2] + scatter * (np.arange(32) % 3)) * FS) / FS
        name = save_mat(pentad, {**SCAN, "param": {**PARAM, "TXdelay": delays}})
        assert says(pentad.json("beamform", "info", name), "first arrival") == is_noted


def test_info_says_what_image_would_refuse(pentad):
    report = pentad.json("beamform", "info", save_mat(pentad, SCAN), "--z", "0:50:500")
    assert says(report, "image would fail")


def test_images_beside_their_parameters_are_told_from_echoes(pentad):
    iq = np.exp(1j * np.arange(4)) * np.ones((60, 9, 1))
    name = save_mat(pentad, {"IQ": iq, "param": PARAM})
    assert says(pentad.json("beamform", "doppler", name), "--beamformed")
    assert pentad.json("beamform", "doppler", name, "--beamformed")["shape"] == [1, 60, 9]
    pentad.fails("beamform", "doppler", save_mat(pentad, SCAN), "--beamformed", says="holds echoes")


def test_a_convex_and_a_matrix_probe(pentad):
    flash = distance(POINT, [0, 0, -20e-3]) - 20e-3
    for elements, outward, fields in [
        (convex(), flash, {"radius": 20e-3, "pitch": 40e-3 * np.sin(0.01)}),
        (matrix(), POINT[2], {"elements": matrix().T[:2]}),
    ]:
        rf = pulses(TIMES, (outward + distance(elements, POINT)) / C).real
        param = {**PARAM, **fields, "TXdelay": np.zeros(len(elements))}
        name = save_mat(pentad, {"RF": rf.T, "param": param})
        values, _ = look(pentad, name, *EVERY_ELEMENT)
        assert values == in_phase([len(elements)])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"TXangle": np.array([0, 0.1])}, "--angles"),
        ({"TXdelay": np.zeros(5)}, "each of the 32"),
        ({"Nelements": 440}, "(sample, element"),
        ({"fs": np.nan}, "--fs"),
        ({"t0": np.array([0, 1e-6])}, "--t0"),
        ({"pitch": -1}, "pitch is -1"),
        ({"fnumber": -1}, "--f-number"),
        ({"bandwidth": 0.15}, "bandwidth is 0.15, but must be 1 to 200 %"),
        ({"TXangle": np.degrees(ANGLES)}, "radians"),
        ({"pitch": 0.3}, "--pitch 300um?"),
        ({"other": {"fc": 3e6}}, "differ"),
    ],
)
def test_wrong_fields_are_refused(pentad, fields, words):
    name = save_mat(pentad, {"RF": ECHOES.real.T, "param": {**PARAM, **fields}})
    pentad.fails("beamform", "image", name, "-o", "a.npy", says=[name, words])


@not_sanitized
def test_memory_does_not_grow_with_a_deflated_file(pentad):
    peaks = []
    for frames in 1200, 3000:
        rf = np.full((440, 32, frames), -1, np.int16, order="F")
        name = save_mat(pentad, {"RF": rf, "param": PARAM})
        options = ["--x", "0:1mm:2", "--z", "3mm:4mm:2", "--demodulation", "none"]
        peaks.append(peak_bytes(pentad, "beamform", "image", name, *options, "--backend", "cpu"))
    assert peaks[1] - peaks[0] < 15e6  # The added frames are 51 MB.


def tagged(kind, content):
    return np.int32([kind, len(content)]).tobytes() + content + bytes(-len(content) % 8)


def test_matlab_objects_are_passed_over(pentad):
    """A string or a datetime is saved as an opaque object, which SciPy cannot write."""

    def matrix(kind, shape, name, *rest):
        size = tagged(5, np.int32(shape).tobytes()) if shape else b""
        flags = tagged(6, np.int32([kind, 0]).tobytes())
        return tagged(14, b"".join([flags, size, tagged(1, name), *rest]))

    def string(name):
        handle = matrix(13, (6, 1), b"", tagged(6, np.uint32([221 << 24, 2, 1, 1, 1, 1]).tobytes()))
        return matrix(17, None, name, tagged(1, b"MCOS"), tagged(1, b"string"), handle)

    names = np.int32([4 << 16 | 5, 8]).tobytes() + tagged(1, b"probe\0\0\0c".ljust(16, b"\0"))
    speed = matrix(6, (1, 1), b"", tagged(9, np.float64(1480).tobytes()))
    added = [string(b"note"), matrix(2, (1, 1), b"medium", names, string(b""), speed)]
    compressed = [np.int32([15, len(z)]).tobytes() + z for z in map(zlib.compress, added)]

    path = pentad.folder / save_mat(pentad, SCAN)
    whole = path.read_bytes()
    for variables in added, compressed:
        path.write_bytes(whole[:128] + b"".join(variables) + whole[128:])
        assert pentad.json("beamform", "info", "in.mat")["c"] == 1480


@pytest.mark.parametrize("version", ["6", "7"])
def test_a_cut_file_is_refused(pentad, version):
    path = pentad.folder / save_mat(pentad, SCAN, version)
    whole = path.read_bytes()
    for size in 60, 131, 200, len(whole) // 2, len(whole) - 1:
        path.write_bytes(whole[:size])
        pentad.fails("beamform", "image", "in.mat", "-o", "a.npy", says="truncated")


def test_a_damaged_file_is_refused(pentad):
    path = pentad.folder / save_mat(pentad, SCAN, "6")
    whole = path.read_bytes()
    longer = whole.replace(np.int32([440, 32]).tobytes(), np.int32([441, 32]).tobytes())

    end = 136 + int.from_bytes(whole[132:136], "little")
    stream = bytearray(zlib.compress(whole[128:end], level=0))
    stream[1000] ^= 1
    flipped = whole[:128] + np.int32([15, len(stream)]).tobytes() + stream + whole[end:]

    for content, words in [
        (longer, "byte 128 is damaged"),
        (flipped, "byte 128 is damaged"),
        (whole[:128], "no (sample, element) array"),
        (b"# Created by Octave\n" * 20, "-v7"),
    ]:
        path.write_bytes(content)
        pentad.fails("beamform", "image", "in.mat", "-o", "a.npy", says=words)


# ---- Matrix captures ----


def capture(pairs, **changes):
    """Each trace has an offset of its own."""
    tx, rx = np.array(pairs).T
    paths = distance(linear(16, 0.6e-3), POINT)
    traces = pulses(TIMES, (paths[tx] + paths[rx]) / C).real + np.cos(tx + rx)[:, None]
    fields = {
        "time_data": traces.T,
        "tx": tx + 1.0,
        "rx": np.uint8(rx + 1),
        "time": TIMES[:, None],
        "array": {"el_xc": linear(16, 0.6e-3)[:, 0], "centre_freq": FC},
        "ph_velocity": C,
    }
    return {"exp_data": {**fields, **changes}}


FULL = np.random.default_rng(1).permutation(list(np.ndindex(16, 16)))


@pytest.mark.parametrize(
    ("pairs", "terms"),
    [
        (FULL, 256),
        ([(t, r) for t, r in FULL if t <= r], 256),
        ([(t, r) for t, r in FULL if t >= r], 256),
        ([(t, r) for t, r in FULL if t == 0], 16),
    ],
    ids=["full", "upper", "lower", "one sender"],
)
def test_a_capture_counts_each_path_once(pentad, pairs, terms):
    assert look(pentad, save_mat(pentad, capture(pairs)))[0] == in_phase([terms])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"ph_velocity": np.zeros(0)}, "--c 6300"),
        ({"array": {"centre_freq": FC}}, "--pitch"),
        ({"time": TIMES**2}, "--fs"),
        ({"tx": np.ones(255)}, "exp_data.tx has 255 values for 256 traces"),
        ({"rx": np.arange(256.0)}, "exp_data.rx has 0, but the elements are 1 to 16"),
    ],
)
def test_a_wrong_capture_is_refused(pentad, changes, words):
    pentad.fails("beamform", "image", save_mat(pentad, capture(FULL, **changes)), says=words)


def test_the_notch_and_the_back_wall_in_aluminium(pentad, data):
    path = data / "beamform/contact_notch_aluminium.mat"
    spot, peak = measure(pentad, path, x=6.7, z=19.6, half=2)
    assert spot[:2] == pytest.approx((6.7, 19.6), abs=0.06)
    assert spot[2:] == pytest.approx((1.53, 0.68), abs=0.021)
    assert peak == pytest.approx(650, rel=0.005)
    wall = image(pentad, path, "--x", "0:0:1", "--z", "39mm:42mm:301")[1]["peak"]
    assert wall["z"] == pytest.approx(40.74e-3, abs=2e-5)
    assert wall["value"] == pytest.approx(1148, rel=0.005)


def test_the_flaw_in_a_capture_of_version_7_3(pentad, data, h5py):
    x, z = np.linspace(-20, 20, 101), np.linspace(15, 45, 101)
    grid = ["--x", "-20mm:20mm:101", "--z", "15mm:45mm:101"]
    envelope = abs(image(pentad, data / "beamform/fmc_v73.mat", *grid)[0][0])
    inside = envelope[z < 35]
    row, column = np.unravel_index(inside.argmax(), inside.shape)
    assert (x[column], z[row], z[envelope.max(axis=1).argmax()]) == pytest.approx((-2, 20.1, 41.1))
    assert 20 * np.log10(inside.max() / envelope.max()) == pytest.approx(-3, abs=0.5)


def test_version_7_3_is_refused_when_cut_or_damaged(pentad, data, h5py):
    whole = (data / "beamform/fmc_v73.mat").read_bytes()
    middle = len(whole) // 2
    for content, words in [
        (whole[:300], "truncated"),
        (whole[:middle], "truncated"),
        (whole[:middle] + bytes(500) + whole[middle + 500 :], "damaged at exp_data.time_data"),
    ]:
        (pentad.folder / "in.mat").write_bytes(content)
        pentad.fails("beamform", "image", "in.mat", says=["in.mat", words])
