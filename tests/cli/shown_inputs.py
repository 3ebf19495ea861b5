"""Small files under the names that the manual and --help use."""

import gzip
import json
import lzma

import numpy as np
import scipy.io
from PIL import Image
from qtm_files import box, collection, feature, polygon

SMALL_PROBE = ["--elements", 8, "--samples", 96]


def normal(*shape):
    return np.random.default_rng(1).normal(size=shape)


def array(values):
    return lambda pentad, path: np.save(path, values)


def raw(content):
    packers = {".gz": gzip.compress, ".xz": lambda data: lzma.compress(data, preset=0)}
    return lambda pentad, path: path.write_bytes(packers.get(path.suffix, bytes)(content))


def text(content):
    return raw(content.encode())


def table(header, rows):
    return text("\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))


def picture(*pages):
    first, *others = map(Image.fromarray, pages)
    more = {"save_all": True, "append_images": others} if others else {}
    return lambda pentad, path: first.save(path, **more)


def output_of(*args, option="-o"):
    """The command writes it, from inputs of its own."""

    def make(pentad, path):
        for name in args:
            supply(pentad, name)
        pentad(*args, option, path.name)

    return make


def model(name):
    return output_of("nbody", "make", name, "-n", 32)


def frames_of_iq(pentad, path):
    for block in range(2):
        np.save(path.with_name(f"block{block}.npy"), normal(125, 16, 32).view(complex))


def must_file(pentad, path):
    scipy.io.savemat(path, {"RF": normal(96, 8), "param": {"fs": 20e6, "fc": 5e6, "pitch": 3e-4}})


def sigmf(pentad, path):
    meta = {
        "global": {"core:datatype": "ri16_le", "core:num_channels": 2, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": 0}],
        "annotations": [{"core:sample_start": 2, "core:sample_count": 8, "core:label": "burst"}],
    }
    path.write_text(json.dumps(meta))
    np.arange(64, dtype="<i2").tofile(path.with_suffix(".sigmf-data"))


def microstrip():
    pixels = np.full((24, 40, 3), (0, 255, 0), np.uint8)
    pixels[1:-1, 1:-1] = 255
    pixels[17:-1, 1:-1] = 0xC0
    pixels[16, 15:25] = (255, 0, 0)
    return pixels


def with_void(values, mark):
    values[4:8, 4:8] = mark
    return values


PLACES = [(51.5, -0.1, 25), (-33.9, 151.2, 6), (40.6, -73.8, 4), (1.4, 104.0, 7)]
LEDGER = table("amount", normal(9, 1))
PLATE = normal(100, 100)

MAKERS = {
    # beamform
    "scan.uff": output_of(
        *("beamform", "simulate", "scatterers.csv", *SMALL_PROBE),
        *("--frame-count", 200, "--prf", "1kHz", "--snr", 30),
    ),
    "scatterers.csv": table("x,z,vz", [(0, 2e-3, 1e-3)]),
    "scan.mat": must_file,
    "block*.npy": frames_of_iq,
    # nbody
    **dict.fromkeys(["cluster.hdf5", "cluster.npy", "cluster.tipsy"], model("plummer")),
    "snapshot_000.hdf5": model("galaxy"),
    "merger.hdf5": model("merger"),
    "galaxy.tab.gz": text("1 0 0 0 0 0 0\n1 1 0 0 0 1 0\n1 0 2 1 1 0 0\n"),
    "probes.csv": table("x,y,z", normal(4, 3)),
    "run.ckpt": output_of(
        *("nbody", "run", "cluster.npy", "--dt", 0.25, "--until", 1, "--softening", 1),
        option="--checkpoint",
    ),
    # laplace
    "k.npy": array(np.exp(normal(12, 16))),
    "plate.npy": array(PLATE),
    "PERM_SPE10MODEL1.INC": text("PERMX\n1000*10 1000*200 /\n"),
    "electrode.tiff": picture(*(85 * np.digitize(normal(12, 12, 12), [0, 1])).astype(np.uint8)),
    "scan.bits.xz": lambda pentad, path: raw(b"\xff" * (500**3 // 8))(pentad, path),
    "microstrip.bmp": picture(microstrip()),
    "terrain.tif": picture(with_void(normal(16, 16).astype(np.float32), np.nan)),
    "photo.png": picture(with_void(np.full((16, 16, 3), 90, np.uint8), (255, 0, 255))),
    # qtm
    "airports.csv": table("lat,lon,elevation", PLACES),
    "stars.csv": table("dec,ra,magnitude", PLACES),
    "countries.geojson": text(
        json.dumps(collection(feature(polygon(box(-2, 50, 2, 53)), NAME="A")))
    ),
    "cells.csv": output_of("qtm", "index", "airports.csv", "--level", 12),
    # reduce
    **dict.fromkeys(["monday.npy", "tuesday.npy", "residual.npy", "vector.npy"], array(normal(6))),
    "frames.npy": array(normal(5, 4, 6)),
    "matrix.npy": array(normal(4, 6)),
    "z.npy": array(normal(12).view(complex)),
    "weights.npy": array(np.full(6, 0x3F80, np.uint16)),
    "monday.state": output_of("reduce", "var", "monday.npy", option="--save"),
    "tuesday.state": output_of("reduce", "var", "tuesday.npy", option="--save"),
    "ledger.csv": LEDGER,
    "ledger.csv.gz": LEDGER,
    "trials.csv": table("speed,mass", normal(9, 2)),
    "orders.csv": table("price,quantity", normal(9, 2)),
    "capture.cu8": raw(bytes(range(256)) * 64),
    "capture.cf32": raw(normal(6000, 2).astype("<f4").tobytes()),
    "template.cf32": raw(normal(16, 2).astype("<f4").tobytes()),
    "capture.sigmf-meta": sigmf,
    "stereo.sigmf-meta": sigmf,
    # compare, where mine is wrong
    "right.npy": array(PLATE),
    "mine.bin": raw((2 * PLATE).astype("<f4").tobytes()),
    "mine.f32": raw(PLATE.astype("<f4").tobytes()),
}


def supply(pentad, name):
    """Makes the file, if the name is a known one and no earlier command has written it."""
    if name in MAKERS and not any(pentad.folder.glob(name)):
        MAKERS[name](pentad, pentad.folder / name)
