"""PICMUS, pybf and other HDF5 files, whole and damaged."""

import numpy as np
import pytest
from resources import too_large_to_sanitize
from scanner_files import (
    FC,
    POINT,
    C,
    direction,
    distance,
    image,
    in_phase,
    linear,
    look,
    measure,
    pulses,
    says,
)

ANGLES = np.radians([-15, 0, 10])
T0 = 1.13e-6


def echoes(rate):
    times = T0 + np.arange(round(22e-6 * rate)) / rate
    outward = [POINT @ direction(angle) / C for angle in ANGLES]
    return times, pulses(times, np.add.outer(outward, distance(linear(), POINT) / C))


# ---- PICMUS ----


def picmus(pentad, h5py, name, attributes=(), **fields):
    with h5py.File(pentad.folder / name, "w") as file:
        group = file.create_group("US/US_DATASET0000")
        for key, names, value in attributes:
            kinds = h5py.enum_dtype({word: k for k, word in enumerate(names.split())}, np.int32)
            group.attrs.create(key, [value], dtype=kinds)
        for path, value in fields.items():
            if value is not None:
                group[path] = np.atleast_1d(np.float32(value))
    return name


def picmus_dataset(pentad, h5py, is_iq=False, subtype=1, name="wire_dataset_rf.hdf5", **changes):
    rate = 20e6 / (3 if is_iq else 1)
    times, traces = echoes(rate)
    traces = traces * np.exp(-2j * np.pi * FC * times) if is_iq else traces.real
    fields = {
        "data/real": traces.real,
        "data/imag": traces.imag,
        "angles": ANGLES,
        "probe_geometry": linear().T,
        "sound_speed": C,
        "initial_time": T0,
        "sampling_frequency": rate,
        "modulation_frequency": FC * is_iq,
        "PRF": 300,
    }
    attributes = [("subtype", "STA CPW VS BS", subtype), ("signal_format", "RF IQ", int(is_iq))]
    return picmus(pentad, h5py, name, attributes, **{**fields, **changes})


@pytest.mark.parametrize("is_iq", [False, True])
def test_picmus_plane_waves_add_in_phase_under_its_window(pentad, h5py, is_iq):
    values, report = look(pentad, picmus_dataset(pentad, h5py, is_iq))
    edge = np.clip(3.5 * abs(linear()[:, 0] - POINT[0]) / POINT[2], 0.75, 1)
    assert values == in_phase([3 * np.sum(0.5 + 0.5 * np.cos(4 * np.pi * (edge - 0.75)))])
    assert (report["format"], report["prf"]) == ("PICMUS", 100)
    assert report["fc"] == pytest.approx(FC, rel=0.01)


def test_a_picmus_scan_is_found_beside_the_dataset_or_named(pentad, h5py):
    name = picmus_dataset(pentad, h5py)
    x, z = POINT[0] + 1e-4 * np.arange(-4, 9), POINT[2] + 5e-5 * np.arange(-20, 7)
    picmus(pentad, h5py, "wire_scan.hdf5", x_axis=x, z_axis=z)
    picmus(pentad, h5py, "other.hdf5", x_axis=x[1:], z_axis=z[None, 2:])
    for options, shape, at in [
        ([], (27, 13), (20, 4)),
        (["--scan", "other.hdf5"], (25, 12), (18, 3)),
    ]:
        images, report = image(pentad, name, *options, "-o", "a.svg")
        assert (images.shape[1:], np.unravel_index(abs(images).argmax(), shape)) == (shape, at)
        assert says(report, "wire_scan.hdf5") == (not options)
    pentad.fails("beamform", "image", "wire_scan.hdf5", says=["no echoes", "--scan"])
    pentad.fails("beamform", "image", name, "--scan", name, says="neither even axes")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"angles": ANGLES[:2]}, ["2 values for 3 transmits", "--angles"]),
        ({"angles": np.degrees(ANGLES)}, "radians"),
        ({"angles": None}, "--angles"),
        ({"probe_geometry": linear(33).T}, "32 elements"),
        ({"sampling_frequency": 0}, "--fs"),
        ({"is_iq": True, "modulation_frequency": 0}, "--fc"),
        ({"subtype": 0}, ["STA", "--firing-elements"]),
    ],
)
def test_a_wrong_picmus_field_is_named(pentad, h5py, changes, words):
    pentad.fails("beamform", "image", picmus_dataset(pentad, h5py, **changes), says=words)


# ---- pybf ----


@pytest.mark.parametrize(
    ("spot", "peak"),
    [
        ((0, 10.51, 0.45, 0.48), 2.503e5),
        ((0, 22.34, 0.46, 0.49), 5.318e5),
        ((0, 34.17, 0.46, 0.48), 8.421e5),
        ((0, 45.99, 0.47, 0.66), 1.105e6),
    ],
)
def test_field_ii_s_points_have_their_measured_shape(pentad, data, h5py, spot, peak):
    found, height = measure(pentad, data / "beamform/fieldii_pw3.hdf5", x=0, z=spot[1])
    assert found == pytest.approx(spot, abs=0.021)
    assert height == pytest.approx(peak, rel=0.005)


def test_field_ii_s_unsteered_wave_alone_is_wider(pentad, data, h5py):
    found, _ = measure(pentad, data / "beamform/fieldii_pw3.hdf5", "--transmits", 1, x=0, z=34.17)
    assert found[2] == pytest.approx(0.61, abs=0.01)


def test_pybf_frames_go_by_number_and_must_be_alike(pentad, h5py):
    with h5py.File(pentad.folder / "in.hdf5", "w") as file:
        for frame, shot in np.ndindex(11, 3):
            path = f"data/rf_data/frame_{frame + 1}/shot_{shot + 1}"
            file[path] = np.int16(1000 * (frame + 1) * echoes(20e6)[1][shot].real)
        file["data/f_sampling"], file["data/tx_mode/PW_3_15"] = 20e6, ANGLES
        file["trans_params/x_pitch"], file["trans_params/f_central"] = 0.3e-3, FC
        file["hardware_params/start_time"] = T0 + 2e-6
        file["hardware_params/correction_time"] = 2e-6
    assert look(pentad, "in.hdf5", "--f-number", 0)[0] == in_phase(96e3 * np.arange(1, 12))
    with h5py.File(pentad.folder / "in.hdf5", "a") as file:
        del file["data/rf_data/frame_7/shot_3"]
    pentad.fails("beamform", "image", "in.hdf5", "-o", "a.npy", says="frame_7/shot_3 is missing")


# ---- Any HDF5 file ----

SETUP = ["--fs", "20MHz", "--fc", FC, "--pitch", "0.3mm", "--t0", T0, "--angles", "-15,0,10"]


@pytest.mark.parametrize("dtype", [">f8", np.float16, np.complex64])
def test_any_dataset_is_read_by_name(pentad, h5py, dtype):
    times, traces = echoes(20e6)
    traces = traces * np.exp(-2j * np.pi * FC * times) if dtype == np.complex64 else traces.real
    with h5py.File(pentad.folder / "in.h5", "w", libver="v110") as file:
        file.create_dataset("a/b", data=traces.astype(dtype), compression="gzip", shuffle=True)
    pentad.fails("beamform", "image", "in.h5", *SETUP, says="--variable")
    options = [*SETUP, "--variable", "/a/b", "--clock", "origin", "--f-number", 0]
    assert look(pentad, "in.h5", *options)[0] == in_phase([96])


def test_a_compression_that_only_h5py_has_is_named(pentad, h5py):
    with h5py.File(pentad.folder / "in.h5", "w") as file:
        file.create_dataset("rf", data=np.ones((3, 32, 400)), compression="lzf")
    options = [*SETUP, "--variable", "rf"]
    pentad.fails("beamform", "image", "in.h5", *options, says="save it with gzip")


@too_large_to_sanitize
def test_frames_are_read_from_a_chunk_larger_than_the_usual_cache(pentad, h5py):
    frames = np.zeros((48, 3, 32, 2048), np.int16)
    frames[-1, ..., :440] = 1000 * echoes(20e6)[1].real
    with h5py.File(pentad.folder / "in.h5", "w") as file:
        file.create_dataset("packed", data=frames, chunks=frames.shape, compression=1)
        file["plain"] = frames[-1:]
    options = ["in.h5", *SETUP, "--x", "1mm:2mm:4", "--z", "11mm:12mm:8", "--variable"]
    packed, _ = image(pentad, *options, "packed", "--frames", 47)
    plain, _ = image(pentad, *options, "plain")
    assert abs(plain).max() > 1000
    assert np.array_equal(packed, plain)


def test_a_cut_or_damaged_file_is_one_line(pentad, h5py):
    path = pentad.folder / picmus_dataset(pentad, h5py)
    whole = path.read_bytes()
    for content, words in [
        (whole[:5], "is not HDF5"),
        (whole[:30], "truncated"),
        (whole[: len(whole) // 2], "is truncated;"),
        (whole[:-1], "is truncated;"),
        (whole.replace(b"SNOD", b"snod"), "damaged"),
        (whole.replace(b"HEAP", b"heap"), "damaged"),
    ]:
        path.write_bytes(content)
        pentad.fails("beamform", "image", path.name, "-o", "a.svg", says=[path.name, words])


def point_at_itself(content, start, field):
    """Makes a leaf of a B-tree a branch, whose first child it is."""
    at = content.index(start)
    content[at + 5] = 1
    content[at + field : at + field + 8] = np.uint64(at).tobytes()


def close_free_list(content):
    at = content.index(b"HEAP")
    _, free, data = np.frombuffer(content, "<u8", 3, at + 8).tolist()
    content[data + free : data + free + 8] = np.uint64(free).tobytes()


def widen_exponent(content):
    content[content.index(bytes([64, 0, 52, 11, 0, 52])) + 3] = 200


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: point_at_itself(content, b"TREE\0", 32),
        lambda content: point_at_itself(content, b"TREE\1", 64),
        pytest.param(close_free_list, marks=too_large_to_sanitize),
        widen_exponent,
    ],
    ids=["cycle of groups", "cycle of chunks", "cycle in a heap", "float wider than itself"],
)
def test_damage_that_would_overrun_libhdf5_is_one_line(pentad, h5py, damage):
    path = pentad.folder / "in.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("rf", data=np.ones((3, 32, 64)), chunks=(1, 8, 64))
    content = bytearray(path.read_bytes())
    damage(content)
    path.write_bytes(content)
    options = [*SETUP, "--variable", "rf", "-o", "a.svg"]
    pentad.fails("beamform", "image", "in.h5", *options, says=["in.h5", "damaged"])


def test_damage_that_libhdf5_does_not_check_for_is_one_line_too(pentad, h5py):
    """Version 1.10 reads far outside its heap for a string whose index is too high."""
    with h5py.File(pentad.folder / "in.uff", "w") as file:
        file.create_group("channel_data").attrs["class"] = "uff.channel_data"
    whole = (pentad.folder / "in.uff").read_bytes()
    heap = np.uint64(whole.index(b"GCOL")).tobytes()
    assert whole.count(heap + b"\1\0\0\0") == 1
    (pentad.folder / "in.uff").write_bytes(whole.replace(heap + b"\1\0\0\0", heap + b"\1\0\0\x7f"))
    pentad.fails("beamform", "image", "in.uff", "-o", "a.svg", says=["in.uff", "damaged"])
