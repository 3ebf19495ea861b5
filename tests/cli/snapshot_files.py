"""Small files of bodies as other programs write them, made without pentad."""

import struct

import numpy as np

KPC, MSUN, KM = 3.085678e21, 1.989e33, 1e5
GADGET_UNITS = {
    "UnitLength_in_cm": KPC,
    "UnitMass_in_g": 1e10 * MSUN,
    "UnitVelocity_in_cm_per_s": KM,
}
GADGET_G = 6.6738e-8 * 1e10 * MSUN / KPC / KM**2

# Exact in float32, so that every format holds the same bodies.
BODIES = np.random.default_rng(6).normal(size=(9, 7)).astype(np.float32).astype(float)
BODIES[:, 0] = np.abs(BODIES[:, 0])
TYPES = np.array([1, 1, 1, 1, 2, 2, 2, 4, 4])
IDS = np.array([31, 7, 12, 90, 4, 55, 18, 2, 64])


def write_gadget(h5py, path, groups=None, rows=slice(None), types=TYPES, **storage):
    """Leaves the file open. `groups` adds attributes by group."""
    bodies, kinds, ids = BODIES[rows], types[rows], IDS[rows]
    total = np.bincount(types, minlength=6)
    file = h5py.File(path, "w")
    file.create_group("Header").attrs.update(
        NumPart_ThisFile=np.bincount(kinds, minlength=len(total)).astype("u4"),
        NumPart_Total=total.astype("u4"),
        MassTable=np.zeros(len(total)),
        Time=0.5,
        Redshift=0.0,
        BoxSize=0.0,
        NumFilesPerSnapshot=1,
    )
    for name, attributes in (groups or {}).items():
        file.require_group(name).attrs.update(attributes)
    for kind in set(kinds):
        mine, group = bodies[kinds == kind], file.create_group(f"PartType{kind}")
        columns = {"Masses": mine[:, 0], "Coordinates": mine[:, 1:4], "Velocities": mine[:, 4:]}
        for name, values in columns.items():
            group.create_dataset(name, data=values, **storage)
        group["ParticleIDs"] = ids[kinds == kind].astype("u4")
    return file


def tipsy_bytes(order=">", counts=(0, 7, 2), eps=0.7, phi=0.0, pad=0, extra=0.0):
    """`eps` and `phi` are values, or as integers their bits. A `pad` of None is left out."""

    def words(values):
        values = np.broadcast_to(values, len(BODIES))
        return values.astype("u4") if values.dtype.kind in "iu" else values.astype("f4").view("u4")

    data = struct.pack(f"{order}d5i", 0.5, len(BODIES), 3, *counts)
    data += b"" if pad is None else struct.pack(f"{order}i", pad)
    for body, kind, e, p, x in zip(
        BODIES, np.repeat(range(3), counts), words(eps), words(phi), words(extra), strict=True
    ):
        tail = [[x, x, e, x, p], [e, p], [x, x, e, p]][kind]
        data += struct.pack(f"{order}7f{len(tail)}I", *body, *tail)
    return data


def contents(pentad, path, *options):
    """The summary of a file, and its bodies as a table's columns by name."""
    pentad("nbody", "convert", path, "-o", "contents.csv", *options)
    header, *lines = (pentad.folder / "contents.csv").read_text().splitlines()
    cells = zip(header.split(","), *(line.split(",") for line in lines), strict=True)
    found = {name: list(map(int if name == "id" else float, rest)) for name, *rest in cells}
    names = ["m", "x", "y", "z", "vx", "vy", "vz"]
    found["bodies"] = np.column_stack([found.pop(name) for name in names])
    return pentad.json("nbody", "info", path), found


def noted(result, words):
    return any(words in note for note in result["notes"])
