"""What the tests of the beamformer's files share: echoes from closed forms, and file writers."""

import contextlib

import numpy as np
import pytest
import scipy.io

with contextlib.suppress(ImportError):  # The tests that need it ask for the fixture of that name.
    import h5py

C, FC = 1540.0, 5e6
WAVELENGTH = C / FC
POINT = np.array([1.7e-3, 0, 11.3e-3])


# ---- Probes, as (element, 3), and echoes ----


def linear(count=32, pitch=0.3e-3):
    return np.outer(np.arange(count) - (count - 1) / 2, [pitch, 0, 0])


def convex(count=32, pitch=0.4e-3, radius=20e-3):
    angles = linear(count, pitch / radius)[:, 0]
    return radius * np.stack([np.sin(angles), 0 * angles, np.cos(angles) - 1], axis=1)


def matrix(columns=8, rows=6, pitch=0.6e-3, row_pitch=0.7e-3):
    x, y = np.meshgrid(linear(columns, pitch)[:, 0], linear(rows, row_pitch)[:, 0])
    return np.stack([x.ravel(), y.ravel(), 0 * x.ravel()], axis=1)


def direction(azimuth, elevation=0.0):
    cosine = np.cos(elevation)
    return np.array([np.sin(azimuth) * cosine, np.sin(elevation), np.cos(azimuth) * cosine])


def distance(a, b=0):
    return np.linalg.norm(np.subtract(a, b), axis=-1)


def pulses(times, arrivals):
    """The analytic signal at `times` of a pulse that peaks at 1 at each of `arrivals`."""
    late = FC * (times - np.asarray(arrivals)[..., None])
    return np.exp(-((late / 2) ** 2) + 2j * np.pi * late)


# ---- Judging an image ----


def span(middle, half, count):
    return f"{middle - half:.9f}:{middle + half:.9f}:{count}"


def image(pentad, *args):
    """The images and the report."""
    report = pentad.json("beamform", "image", *args, "--backend", "cpu", "-o", "out.npy")
    return np.load(pentad.folder / "out.npy"), report


def look(pentad, *args, point=POINT):
    """Each frame's value at the point, once the peak is seen within a quarter wavelength of it."""
    grid = ["--x", span(point[0], 1e-3, 41), "--z", span(point[2], 1e-3, 41)]
    if point[1]:
        grid += ["--y", span(point[1], 1e-3, 21)]
    images, report = image(pentad, *args, *grid, "--interpolation", "lanczos")
    found = [report["peak"][axis] or 0 for axis in "xyz"]
    assert distance(found, point) < WAVELENGTH / 4
    return images[(slice(None), *(length // 2 for length in images.shape[1:]))], report


def in_phase(terms, within=0.03):
    """The sum of so many peaks. As a complex value it holds time zero to a 200th of a period."""
    return pytest.approx(np.asarray(terms, complex), rel=within)


def says(report, words):
    return any(words in note for note in report["notes"])


def width(profile, step):
    """At half the height of the peak."""
    peak, half = profile.argmax(), profile.max() / 2
    edges = []
    for side in profile[peak:], profile[peak::-1]:
        under = np.argmax(side < half)
        edges.append(under - (half - side[under]) / (side[under - 1] - side[under]))
    return step * sum(edges)


def measure(pentad, *args, x, z, half=1.0):
    """In mm, the x, z, lateral and axial width of the spot near (x, z); and its height."""
    grid = ["--x", span(x / 1e3, half / 1e3, 101), "--z", span(z / 1e3, 1e-3, 101)]
    images, report = image(pentad, *args, *grid)
    envelope, peak = abs(images[0]), report["peak"]
    row, column = np.unravel_index(envelope.argmax(), envelope.shape)
    widths = width(envelope[row], half / 50), width(envelope[:, column], 1 / 50)
    return (1e3 * peak["x"], 1e3 * peak["z"], *widths), peak["value"]


# ---- MATLAB's files. A dict is a struct, a list is an array of them, and a tuple is cells. ----


def for_scipy(value):
    if isinstance(value, dict):
        return {name: for_scipy(field) for name, field in value.items()}
    if isinstance(value, list):
        structs = np.empty((1, len(value)), [(name, object) for name in value[0]])
        for k, struct in enumerate(value):
            structs[0, k] = tuple(for_scipy(struct[name]) for name in value[0])
        return structs
    if isinstance(value, tuple):
        cells = np.empty((len(value), 1), object)
        for k, cell in enumerate(value):
            cells[k, 0] = for_scipy(cell)
        return cells
    return float(value) if isinstance(value, int) else value


def put_references(group, name, values):
    refs = group.file.require_group("#refs#")
    made = [[put_matlab(refs, str(len(refs)), value).ref] for value in values]
    return group.create_dataset(name, data=np.array(made, h5py.ref_dtype))


def put_array(group, name, value):
    array = np.atleast_2d(float(value) if isinstance(value, int) else value).T
    kind = {"float64": "double", "float32": "single"}.get(array.real.dtype.name, array.dtype.name)
    if array.size == 0:
        node = group.create_dataset(name, data=np.uint64(array.shape))
        node.attrs["MATLAB_empty"] = np.uint8(1)
        return node, kind
    if np.iscomplexobj(array):
        pair = [("real", array.real.dtype), ("imag", array.real.dtype)]
        array = np.ascontiguousarray(array).view(pair)
    packing = {"compression": "gzip", "compression_opts": 1} if array.size > 999 else {}
    return group.create_dataset(name, data=array, **packing), kind


def put_matlab(group, name, value):
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict | list):
        node, kind = group.create_group(name), "struct"
        for field in value if isinstance(value, dict) else value[0]:
            if isinstance(value, dict):
                put_matlab(node, field, value[field])
            else:
                put_references(node, field, [struct[field] for struct in value])
    elif isinstance(value, tuple):
        node, kind = put_references(group, name, value), "cell"
    elif isinstance(value, str):
        node, kind = put_array(group, name, np.uint16(list(value.encode())))[0], "char"
    else:
        node, kind = put_array(group, name, value)
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


def save_mat(pentad, variables, version="7"):
    """Version 6 is plain, 7 is deflated, and 7.3 is HDF5."""
    path = pentad.folder / "in.mat"
    if version != "7.3":
        scipy.io.savemat(path, for_scipy(variables), do_compression=version == "7")
        return path.name
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put_matlab(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path.name
