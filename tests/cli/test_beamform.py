"""pentad beamform, against PyMUST's images, measured wires, SciPy's filters and bad files."""

import gzip
import re
import zlib

import numpy as np
import pytest
import scipy.io
import scipy.signal

FS, FC, PITCH, C, T0 = 20e6, 5e6, 0.3e-3, 1540.0, 3.01e-6
X, Z = np.linspace(-2.05e-3, 2.2e-3, 9), np.linspace(3.1e-3, 7.3e-3, 11)
GRID = ["--x", "-2.05mm:2.2mm:9", "--z", "3.1mm:7.3mm:11"]
PROBE = ["--fs", "20MHz", "--fc", "5MHz", "--pitch", "0.3mm", "--t0", "3.01us"]
PARAM = {"fs": FS, "fc": FC, "pitch": PITCH, "t0": T0}
ELEMENTS = (np.arange(16) - 7.5) * PITCH
ANGLES = np.radians([-8, 0, 5])


def decibels(image, expected):
    assert image.shape == expected.shape
    return 20 * np.log10(np.linalg.norm(image - expected) / np.linalg.norm(expected) + 1e-30)


def noise(*leading):
    return np.random.default_rng(1).standard_normal((*leading, 16, 150))


def mixed_down(traces):
    return traces * np.exp(-2j * np.pi * FC * (T0 + np.arange(traces.shape[-1]) / FS))


def butterworth(rf, cut_off=0.5):
    return 2 * scipy.signal.filtfilt(*scipy.signal.butter(5, cut_off), mixed_down(rf))


def delay_and_sum(traces, angles=(0,), first_fire=True, f_number=1.5):
    x, z = np.meshgrid(X, Z)
    images = np.zeros((len(traces), *x.shape), traces.dtype)
    for frame, transmit, element in np.ndindex(traces.shape[:3]):
        sine, cosine = np.sin(angles[transmit]), np.cos(angles[transmit])
        lead = first_fire * ELEMENTS[-1] * abs(sine)
        tau = (x * sine + z * cosine + lead + np.hypot(x - ELEMENTS[element], z)) / C
        trace = traces[frame, transmit, element]
        term = np.interp((tau - T0) * FS, np.arange(len(trace)), trace, 0, 0)
        if np.iscomplexobj(traces):
            term *= np.exp(2j * np.pi * FC * tau)
        images[frame] += term * (abs(x - ELEMENTS[element]) <= z / (2 * f_number))
    return images


def image(pentad, *args):
    """The images and the report."""
    report = pentad.json("beamform", "image", *args, "-o", "out.npy")
    return np.load(pentad.folder / "out.npy"), report


def open_picture(path):
    return pytest.importorskip("PIL.Image").open(path)


def npy(pentad, array):
    np.save(pentad.folder / "in.npy", array)
    return "in.npy"


def mat(pentad, compress=True, **variables):
    scipy.io.savemat(pentad.folder / "in.mat", variables, do_compression=compress)
    return "in.mat"


@pytest.fixture
def has_mat(pentad):
    if "lacks .mat" in pentad.run("beamform", "image", mat(pentad, a=1)).stderr:
        pytest.skip("this build lacks .mat")


needs_mat = pytest.mark.usefixtures("has_mat")


# ---- Real files ----


@needs_mat
@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_the_rotating_disk_matches_pymust(pentad, data, backend, precision):
    images, report = image(
        pentad,
        data / "beamform/PWI_disk.mat",
        *["--x", "-12.5mm:12.5mm:126", "--z", "10mm:35mm:126", "--f-number", 1],
        *["--backend", backend, "--precision", precision, "--verify"],
    )
    assert (images.shape, images.dtype) == ((32, 126, 126), np.complex64)
    assert decibels(images[:2], np.load(data / "beamform/expected/disk_pymust_frames01.npy")) < -55
    assert report["precision"] == {"reference": "f64", "cpu": "f32", "cuda": precision}[backend]
    assert any("float32 served" in note for note in report["notes"]) == (
        (backend, precision) == ("cpu", "f16")
    )


@needs_mat
@pytest.mark.parametrize(
    ("x", "z", "peak"),
    [
        (-4.16, 5.85, 5319),
        (1.66, 10.82, 8187),
        (1.76, 22.58, 14138),
        (1.94, 42.23, 29296),
        (1.90, 61.61, 33495),
        (2.02, 81.26, 34251),
    ],
)
def test_each_wire_lies_where_it_was_measured(pentad, data, tuned_backend, x, z, peak):
    _, report = image(
        pentad,
        data / "beamform/RFdata1.mat",
        *["--fc", "5MHz", "--demodulation", "analytic", "--backend", tuned_backend],
        *["--x", f"{x - 1}mm:{x + 1}mm:101", "--z", f"{z - 1}mm:{z + 1}mm:201"],
    )
    found = report["peak"]
    assert (1e3 * found["x"], 1e3 * found["z"]) == pytest.approx((x, z), abs=0.03)
    assert found["value"] == pytest.approx(peak, rel=0.005)
    assert any("127.55" in note for note in report["notes"])


@needs_mat
def test_the_wires_as_real_rf_match_pymust(pentad, data, backend):
    images, _ = image(
        pentad,
        data / "beamform/RFdata1.mat",
        *["--demodulation", "none", "--backend", backend],
        *["--x", "-18.923mm:18.923mm:128", "--z", "1.54mm:58.982mm:374"],
    )
    assert images.dtype == np.float32
    assert decibels(images[0], np.load(data / "beamform/expected/wires_pymust_rf.npy")) < -55


@needs_mat
def test_a_file_without_its_carrier_names_the_option(pentad, data):
    pentad.fails("beamform", "image", data / "beamform/RFdata2.mat", "-o", "a.png", says="--fc")


@needs_mat
def test_version_7_3_is_read_and_refused_when_cut(pentad, data):
    whole = (data / "beamform/fmc_v73.mat").read_bytes()
    (pentad.folder / "in.mat").write_bytes(whole)
    _, report = image(pentad, "in.mat", "--variable", "exp_data.time_data", *PROBE, *GRID)
    assert (report["elements"], report["samples"]) == (2080, 300)
    middle = len(whole) // 2
    for damaged in whole[:middle], whole[:middle] + bytes(500) + whole[middle + 500 :]:
        (pentad.folder / "in.mat").write_bytes(damaged)
        pentad.fails("beamform", "image", "in.mat", says=["in.mat", "damaged"])


# ---- Against SciPy ----


@pytest.mark.parametrize(
    ("options", "demodulate"),
    [
        ([], butterworth),
        (["--bandwidth", "60%"], lambda rf: butterworth(rf, 0.15)),
        (["--demodulation", "analytic"], lambda rf: mixed_down(scipy.signal.hilbert(rf))),
        (["--demodulation", "none"], lambda rf: rf),
    ],
)
def test_rf_is_demodulated_and_compounded(pentad, backend, options, demodulate):
    rf = noise(2, 3)
    options = [*options, "--angles", "-8,0,5", "--backend", backend]
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options)
    assert decibels(images, delay_and_sum(demodulate(rf), ANGLES)) < -90


def test_iq_on_the_origin_clock(pentad, backend):
    iq = np.asfortranarray(butterworth(noise(3)))
    options = ["--angles", "-8,0,5", "--clock", "origin", "--f-number", 0.7, "--backend", backend]
    images, _ = image(pentad, npy(pentad, iq), *PROBE, *GRID, *options)
    assert decibels(images, delay_and_sum(iq[None], ANGLES, False, 0.7)) < -90


@pytest.mark.parametrize("rf", [np.int16(32767 * np.sign(noise(9, 1))), 1e-6 * noise(9, 1)])
def test_float16_takes_any_scale(pentad, tuned_backend, rf):
    options = ["--precision", "f16", "--backend", tuned_backend]
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options)
    assert decibels(images, delay_and_sum(butterworth(rf))) < -60


@pytest.mark.parametrize(
    ("frames", "options", "on_gpu"),
    [
        (8, [], "f16"),
        (7, [], "f32"),
        (8, ["--demodulation", "none"], "f32"),
        (8, ["--f-number", 0, "--x", "0:0.2:99"], "f32"),
    ],
)
def test_float16_runs_only_where_it_repays(pentad, tuned_backend, frames, options, on_gpu):
    options = [*options, "--precision", "f16", "--backend", tuned_backend, "--verify"]
    _, report = image(pentad, npy(pentad, noise(frames)), *PROBE, *options)
    assert report["precision"] == (on_gpu if tuned_backend == "cuda" else "f32")
    served = any("float32 served" in note for note in report["notes"])
    assert served == (report["precision"] == "f32")


def test_a_long_prime_trace_is_verified(pentad):
    """A transform of quadratic cost would take minutes."""
    rf = np.random.default_rng(1).standard_normal((1, 131071))
    options = ["--demodulation", "analytic", "--verify"]
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options)
    assert images.any()


def test_unsigned_samples_lose_their_offset(pentad):
    rf = np.uint16(2048 + 300 * noise(1, 1))
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, "--demodulation", "none")
    assert decibels(images, delay_and_sum(rf - rf.mean())) < -90


def test_defaults_cover_the_recording_and_are_said(pentad):
    images, report = image(pentad, npy(pentad, noise(4)), *PROBE)
    assert images.shape == (4, 38, 31)
    assert report["x"] == pytest.approx({"min": ELEMENTS[0], "max": ELEMENTS[-1], "count": 31})
    depths = {"min": C * T0 / 2, "max": C * (T0 + 149 / FS) / 2, "count": 38}
    assert report["z"] == pytest.approx(depths)
    assert report["peak"]["value"] == pytest.approx(abs(images).max())
    for assumed in "1540 m/s", "f-number of 1.5", "4 frames", "unsteered":
        assert any(assumed in note for note in report["notes"])


def test_pictures_show_a_point_where_it_is(pentad):
    late = T0 + np.arange(150) / FS - (4e-3 + np.hypot(ELEMENTS - 1e-3, 4e-3))[:, None] / C
    rf = np.exp(-((late * FC) ** 2)) * np.cos(2 * np.pi * FC * late)
    grid = ["--x", "-2mm:2mm:41", "--z", "3mm:7mm:41"]
    outputs = ["-o", "a.png", "-o", "a.svg"]
    pentad("beamform", "image", npy(pentad, [rf, rf / 10]), *PROBE, *grid, *outputs)
    gray = np.array(open_picture(pentad.folder / "a.png").convert("L"))
    where = np.argwhere(gray == gray.max()).mean(axis=0) / gray.shape
    assert where == pytest.approx([10.5 / 41, 30.5 / 41], abs=0.02)
    assert gray[-1, 0] == 0
    assert "depth (mm)" in (pentad.folder / "a.svg").read_text()


def test_a_film_has_every_frame(pentad):
    done = pentad.run("beamform", "image", npy(pentad, noise(5)), *PROBE, "-o", "a.gif")
    if "lacks" in done.stderr:
        pytest.skip(done.stderr)
    with open_picture(pentad.folder / "a.gif") as film:
        assert film.n_frames == 5


# ---- .mat ----

DELAYS = np.sin(ANGLES)[:, None] * ELEMENTS / C
DELAYS -= DELAYS.min(axis=1, keepdims=True)


@needs_mat
@pytest.mark.parametrize(
    "variables",
    [
        {"param": {**PARAM, "TXangle": ANGLES, "name": "L7-4", "radius": np.inf}, "c": 1540},
        {"p": {**PARAM, "TXdelay": DELAYS}, "picture": np.eye(3)},
        {"p": {**PARAM, "TXdelay": np.where(np.arange(16) == 5, np.nan, DELAYS).T}},
        {"Fs": FS, "fc": FC, "width": 0.27e-3, "kerf": 0.03e-3, "t0": T0, "txangle": ANGLES},
    ],
)
def test_parameters_are_found_as_people_save_them(pentad, variables):
    rf = noise(2, 3)
    images, _ = image(pentad, mat(pentad, RF=rf.T, **variables), *GRID)
    assert decibels(images, delay_and_sum(butterworth(rf), ANGLES)) < -90


@needs_mat
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_an_option_beats_the_file(pentad, dtype):
    iq = butterworth(noise(4)).astype(dtype)
    name = mat(pentad, compress=False, a=iq.T, b=np.eye(30), param={**PARAM, "c": 1400})
    pentad.fails("beamform", "image", name, says=["a, b", "--variable"])
    images, _ = image(pentad, name, "--variable", "a", "--c", 1540, *GRID)
    assert decibels(images, delay_and_sum(iq[:, None])) < -90


@needs_mat
@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"TXangle": [0, 0.1]}, "--angles"),
        ({"TXdelay": ELEMENTS**2}, "no plane wave"),
        ({"TXdelay": np.zeros(5)}, "each of the 16"),
        ({"radius": 0.05}, "linear"),
        ({"Nelements": 150}, "(sample, element"),
        ({"fs": np.nan}, "--fs"),
        ({"t0": [0, 1e-6]}, "--t0"),
        ({"pitch": -1}, "pitch is -1"),
        ({"fnumber": -1}, "--f-number"),
        ({"bandwidth": 0.15}, "bandwidth is 0.15, but must be 1 to 200 %"),
        ({"TXangle": [-10, 0, 10]}, "radians"),
        ({"pitch": 0.3}, "--pitch 300um?"),
        ({"other": {"fc": 3e6}}, "differ"),
    ],
)
def test_wrong_fields_are_refused(pentad, fields, says):
    name = mat(pentad, RF=noise(3).T, param={**PARAM, **fields})
    pentad.fails("beamform", "image", name, "-o", "a.npy", says=[name, says])


def tagged(kind, content):
    return np.int32([kind, len(content)]).tobytes() + content + bytes(-len(content) % 8)


@needs_mat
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

    path = pentad.folder / mat(pentad, RF=noise().T, param=PARAM)
    whole = path.read_bytes()
    for variables in added, compressed:
        path.write_bytes(whole[:128] + b"".join(variables) + whole[128:])
        assert image(pentad, "in.mat")[1]["c"] == 1480


@needs_mat
@pytest.mark.parametrize("compress", [True, False])
def test_a_cut_file_is_refused(pentad, compress):
    path = pentad.folder / mat(pentad, compress, param=PARAM, RF=noise().T)
    whole = path.read_bytes()
    for size in 60, 131, 200, len(whole) // 2, len(whole) - 1:
        path.write_bytes(whole[:size])
        pentad.fails("beamform", "image", "in.mat", "-o", "a.npy", says="truncated")


@needs_mat
def test_a_damaged_file_is_refused(pentad):
    path = pentad.folder / mat(pentad, False, RF=noise().T, param=PARAM)
    whole = path.read_bytes()
    longer = whole.replace(np.int32([150, 16]).tobytes(), np.int32([151, 16]).tobytes())

    end = 136 + int.from_bytes(whole[132:136], "little")
    stream = bytearray(zlib.compress(whole[128:end], level=0))
    stream[1000] ^= 1
    flipped = whole[:128] + np.int32([15, len(stream)]).tobytes() + stream + whole[end:]

    for content, says in [
        (longer, "byte 128 is damaged"),
        (flipped, "byte 128 is damaged"),
        (whole[:128], "no (sample, element) array"),
        (gzip.compress(whole), "gzipped"),
        (b"# Created by Octave\n" * 20, "-v7"),
    ]:
        path.write_bytes(content)
        pentad.fails("beamform", "image", "in.mat", "-o", "a.npy", says=says)


# ---- Other bad input ----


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
    ],
)
def test_a_slip_of_unit_is_refused_with_what_was_meant(pentad, slip, says):
    options = as_options({**PARAM, **slip})
    pentad.fails("beamform", "image", npy(pentad, noise()), *options, "-o", "a.npy", says=says)


@pytest.mark.parametrize(
    "values",
    [
        {"c": "1.5km/s", "fc": "50Hz", "fs": "500Hz", "pitch": "15m"},  # A towed array.
        {"c": 1500, "fc": "400kHz", "fs": "100kHz", "pitch": "2mm", "t0": 0.4},  # Sonar.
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
        (noise(), ["--z", "-1mm:5mm:10"], "behind the probe"),
        (noise(99), ["--x", "0:1mm:1e5", "--z", "3mm:5mm:1e5"], "memory"),
        (noise(2, 3), [], "--angles"),
        (noise(3), ["--angles", "-5,5"], "3 transmits"),
        (noise()[0], [], "(frame, transmit, element, sample)"),
        (noise(0), [], "(0, 16, 150)"),
        (noise()[:, :10], [], "19 or more"),
        (noise() * 1j, ["--demodulation", "analytic"], "IQ already"),
        (np.full((16, 150), 3e38), ["--demodulation", "none"], "overflow"),
        (spoiled(np.nan), [], "frame 1, transmit 0, element 3, sample 7"),
        (spoiled(complex(0, np.inf)), [], "element 3, sample 7"),
    ],
)
def test_bad_input_is_one_line(pentad, echoes, options, says):
    name = npy(pentad, echoes)
    pentad.fails("beamform", "image", name, *PROBE, *options, "-o", "a.npy", says=says)


def test_another_format_is_refused(pentad):
    (pentad.folder / "in.csv").write_text("1,2\n3,4\n")
    pentad.fails("beamform", "image", "in.csv", says="neither .mat nor .npy")


def test_the_example_finds_its_wires(pentad):
    output = pentad.example("beamform")
    assert "2792 x 128 samples to 374 x 124 pixels" in output
    places = np.array(re.findall(r"-?\d+\.\d+", output), float).reshape(3, 2, 2)
    assert abs(places[:, 0] - places[:, 1]).max() < 0.15
