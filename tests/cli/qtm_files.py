"""Files that the tests of the grid's commands write and read, in the working directory."""

import csv
import json
from pathlib import Path

import numpy as np

GEOMETRIES = ["equal-area", "wgs84", "linear", "htm"]
SPELLINGS = ["native", "row-major", "dutton", "htm", "vgrid"]


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_json(path):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=refuse)


def write(text, name="in.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def write_json(value, name="in.geojson"):
    return write(json.dumps(value), name)


def save(array, name="in.npy"):
    np.save(name, array)
    return name


def compute(pentad, verb, *args):
    """The verified result of a command, as lists."""
    assert pentad.json("qtm", verb, *args, "--verify", "-o", "out.npy")["verify"]["passed"]
    result = np.load("out.npy")
    assert result.dtype == np.int64
    return result.tolist()


def globe(level):
    """The arguments that give every cell of a level."""
    return save(np.arange(8 * 4**level), "globe.npy"), "--ids", "row-major", "--level", level


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


def feature(geometry, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def collection(*features, **members):
    return {"type": "FeatureCollection", "features": list(features), **members}


def has_note(report, words):
    return any(words in note for note in report["notes"])
