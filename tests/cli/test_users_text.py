"""Names and labels stay text in all that is written, and never become formulas, markup or codes."""

import csv
import io
import json
import os
import pty
import re
import subprocess
from xml.etree import ElementTree

import pytest
from reduce_inputs import core, write_sigmf

FORMULAS = ["=1+1", "+A1", "-A1", "-2+3", "@A1", '=HYPERLINK("a";"b")', "\t=1", "\r=1", " =1"]
FORMULAS += ["'=1+1"]  # It only looks guarded, and has to come back so.
PLAIN = ["-5", "+1.5e-3", "-1+2j", "-", "'tis", "a=b", "a|b", "</text><script>&amp;", "\\u0041"]
PLAIN += ["-05:23:28", "+44 20 123", "-5%"]
CODES = "a\x1b[31m\x07\x7f\x9b\n]]>&<\"'é"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def write_shapes(folder, key, labels):
    """A square for each label, and a point in each."""
    features = [
        {
            "type": "Feature",
            "properties": {key: label},
            "geometry": {"type": "Polygon", "coordinates": [[[k, 0], [k + 1, 0], [k, 1], [k, 0]]]},
        }
        for k, label in enumerate(labels)
    ]
    (folder / "shapes.geojson").write_text(json.dumps(features))
    (folder / "points.csv").write_text("".join(f"0.25,{k}.25\n" for k in range(len(labels))))
    return ["qtm", "join", "points.csv", "shapes.geojson", f"--property={key}"]


def properties(path, key):
    return [feature["properties"][key] for feature in json.loads(path.read_bytes())["features"]]


@pytest.mark.parametrize(("extension", "separator"), [("csv", ","), ("tsv", "\t"), ("txt", " ")])
def test_formulas_are_guarded_in_tables_and_read_back_as_they_were(pentad, extension, separator):
    key, labels, name = "=cmd|' /C x'!A0", FORMULAS + PLAIN, f"once.{extension}"
    report = pentad.json(*write_shapes(pentad.folder, key, labels), "-o", name)
    assert any("formula" in note for note in report["notes"])

    index = ["qtm", "index", name, "--lat", 1, "--lon", 2, "--level", 0]
    pentad(*index, "-o", f"twice.{extension}", "-o", "back.geojson")
    for written in (name, f"twice.{extension}"):
        text = (pentad.folder / written).read_bytes().decode()
        column = [row[3] for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator)]
        assert column == ["'" + cell for cell in (key, *FORMULAS)] + PLAIN
    assert properties(pentad.folder / "back.geojson", key) == labels


def test_controls_survive_in_json_and_tables_and_do_not_reach_the_terminal(pentad):
    join = write_shapes(pentad.folder, CODES, [CODES, "zero\0byte"])
    done = pentad(*join, "-o", "points.geojson", "-o", "totals=totals.geojson", "-o", "out.csv")
    assert not CONTROL.search(done.stdout + done.stderr)
    assert "a [31m    ]]>&<\"'é" in done.stdout
    for name in ("points.geojson", "totals.geojson"):
        assert properties(pentad.folder / name, CODES) == [CODES, "zero\ufffdbyte"]
    assert CODES.replace('"', '""') in (pentad.folder / "out.csv").read_bytes().decode()

    printed = pentad(*join, "--json").stdout
    assert not CONTROL.search(printed)
    assert json.dumps(CODES) in json.dumps(json.loads(printed))

    ours, terminal = pty.openpty()
    line = pentad.line(*join, "-o", "-", "--quiet")
    subprocess.run(line, cwd=pentad.folder, stdout=terminal, check=True)
    os.close(terminal)
    with open(ours, "rb", buffering=0) as screen:
        assert "a?[31m???\r\n]]>" in screen.read(4096).decode()


def test_repeated_headings_become_distinct_keys(pentad):
    text = "lat,lon,a,a_2,a,a\n1,2,3,4,5,6\n"
    pentad("qtm", "index", "-", "--level", 0, "-o", "out.geojson", stdin=text)
    keys = ["a", "a_2", "a_3", "a_4"]
    assert [properties(pentad.folder / "out.geojson", key) for key in keys] == [[3], [4], [5], [6]]


def svg_text(path):
    root = ElementTree.parse(path).getroot()
    assert not [node for node in root.iter() if node.tag.endswith("script")]
    return "".join(root.itertext())


@pytest.mark.parametrize(
    "command",
    [
        "reduce sum {} --block 1 --column all",
        "qtm bin {} --level 1 --value 3",
        "qtm voronoi {} --level 1",
        "laplace relax {} --sweeps 1",
    ],
)
def test_a_hostile_file_name_and_heading_are_text_everywhere(pentad, command):
    name = os.fsdecode("<script>&é\x1b\x9b".encode() + b"\xff.csv")
    heading = "</text><script>" + CODES.replace('"', '""')
    rows = "".join(f"{k}.5,{k}.25,3.125\n" for k in range(20))
    (pentad.folder / name).write_bytes(f'lat,lon,"{heading}"\n{rows}'.encode())
    args = [*command.format(name).split(" "), "-o", name + ".svg"]

    for more in ([], ["--json"], ["--no-such" + name]):
        done = subprocess.run(
            pentad.line(*args, *more), cwd=pentad.folder, capture_output=True, check=False
        )
        assert not CONTROL.search((done.stdout + done.stderr).decode()), done  # Valid UTF-8, too.
        if more == ["--json"]:
            assert json.loads(done.stdout)["files"] == ["<script>&é\x1b\x9b\ufffd.csv.svg"]
    assert "<script>" in svg_text(pentad.folder / (name + ".svg"))


def test_an_annotations_label_is_printed_on_one_line(pentad):
    write_sigmf(pentad.folder, bytes(4), annotations=[core(sample_start=0, label=CODES)])
    text = pentad("reduce", "sum", "r.sigmf-meta", "--annotation", "all").stdout
    assert 'annotation 0 "a [31m    ]]>&<"\'é"' in text
