"""Text beyond the limits is refused in little memory, and no text file can open another."""

import gzip
import json
import resource

import numpy as np
import pytest
from reduce_inputs import core, total, write_sigmf
from resources import not_sanitized, too_large_to_sanitize

SOLVE = "laplace solve --side x-=dirichlet:1 --side x+=dirichlet:0 --conductivity"
MIB = 1 << 20


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def write_packed(path, head, repeated, mebibytes):
    member = gzip.compress(repeated * (MIB // len(repeated)), 1)
    path.write_bytes(gzip.compress(head) + member * mebibytes)


@not_sanitized
@pytest.mark.parametrize(
    ("command", "name", "head", "repeated", "mebibytes", "says"),
    [
        ("reduce sum", "a.csv", b"x\n1\n", b"2", 140, "line 3 has over 128 MiB"),
        ("qtm index --level 1", "a.csv", b"", b"2", 130, "line 1 has over 128 MiB"),
        ("nbody info", "a.csv", b"", b"1,", 70, "line 1 has over 33554432 cells"),
        ("qtm bin --level 1", "a.csv", b"1,2\n", b",\n", 140, "128 MiB of empty rows"),
        ("reduce sum", "a.csv", b"", b"# remark\n", 20, "16 MiB of comments"),
        ("nbody info", "a.csv", b"", b"\n", 100, "16 MiB of comments and blank lines"),
        ("nbody info", "a.csv", b"", b"1,2,3\n", 2000, "would expand"),
        ("qtm cover --level 1", "a.json", b"", b"[", 1, "nest over 128 deep"),
        (
            "qtm cells",
            "a.json",
            b"",
            b'{"type":"GeometryCollection","geometries":[',
            1,
            "nest over",
        ),
        ("qtm cover --level 1", "a.json", b"[", b"[],", 100, "more than the 1.0 GB of memory"),
        ("reduce sum", "a.sigmf-meta", b'{"global":', b'{"a":', 1, "nest over 128 deep"),
        (SOLVE, "a.inc", b"PERMX 3000000000*1 /", b" ", 0, "over 2147483647 values"),
        (SOLVE, "a.inc", b"DIMENS 2 2 1 /\nPERMX 2000000000*1 /", b" ", 0, "DIMENS gives 4 cells"),
        (
            SOLVE,
            "a.inc",
            b"DIMENS 1 1 1 /\nPERMX 1 /\nACTNUM 2000000000*1 /",
            b" ",
            0,
            "for 1 cell",
        ),
        (SOLVE, "a.inc", b"DIMENS 2000 1000 1000 /\nPERMX 2000000000*1 /", b" ", 0, "16"),
    ],
)
def test_text_beyond_a_limit_is_refused(pentad, command, name, head, repeated, mebibytes, says):
    write_packed(pentad.folder / f"{name}.gz", head, repeated, mebibytes)
    args = [*command.split(), f"{name}.gz", "--threads", 1]
    pentad.fails(*args, says=says, preexec_fn=cap_memory)


def test_a_range_of_too_many_values_is_refused(pentad):
    args = ["beamform", "simulate", "--angles", "0:1:1e9"]
    pentad.fails(*args, status=2, says="an N of 16777216 at most")


def test_collections_may_nest_far_deeper_than_real_ones(pentad):
    geometry = {
        "type": "Polygon",
        "coordinates": [[[-180, -90], [180, -90], [180, 90], [-180, 90]]],
    }
    for _ in range(60):
        geometry = {"type": "GeometryCollection", "geometries": [geometry]}
    assert pentad.json("qtm", "cover", "-", "--level", 1, stdin=json.dumps(geometry))["cells"] == 32


@too_large_to_sanitize
def test_a_streamed_table_may_start_with_megabytes_of_names_or_comments(pentad):
    names = [f"channel_number_{k}" for k in range(150_000)]
    rows = [",".join(names), *(",".join(["1.5"] * len(names)) for _ in range(6))]
    assert total(pentad, "-", "--column", names[-1], stdin="\n".join(rows)) == 9
    assert total(pentad, "-", stdin="# remark\n" * 600_000 + "x\n" + "1.5\n" * 100_000) == 150_000


@not_sanitized
def test_very_many_columns_or_keywords_take_memory_in_proportion(pentad):
    """A message that listed them all would be copied for each."""
    names = ["m", "x", "y", *(f"remark_{k}" for k in range(50_000))]
    text = ",".join(names) + "\n1,2,3" + ",a" * 50_000
    report = pentad.json("nbody", "info", "-", "--threads", 1, stdin=text, preexec_fn=cap_memory)
    assert report["notes"][0].endswith(", ...")
    (pentad.folder / "a.inc").write_text("".join(f"{name} 1 /\n" for name in names))
    pentad.fails(*SOLVE.split(), "a.inc", says=", ... with --variable", preexec_fn=cap_memory)


# ---- Other paths ----


@pytest.mark.parametrize("way", ["../private.bin", "{}/private.bin", "..\\private.bin", "..", "-"])
def test_sigmf_opens_no_dataset_outside_its_folder(pentad, way):
    (pentad.folder / "private.bin").write_bytes(bytes([7]))
    (pentad.folder / "sent").mkdir()
    write_sigmf(pentad.folder / "sent", bytes([7]), dataset=way.format(pentad.folder))
    says = {"..": "is a folder", "-": "its samples are missing"}.get(way, "with no folder")
    pentad.fails("reduce", "sum", "sent/r.sigmf-meta", says=says, stdin=bytes([7]))


def test_a_zero_byte_does_not_cut_a_datasets_name_short(pentad):
    meta = {"global": core(datatype="ri8", dataset="a.bin\0.sigmf-data")}
    (pentad.folder / "r.sigmf-meta").write_text(json.dumps(meta))
    np.int8([7]).tofile(pentad.folder / "a.bin")
    pentad.fails("reduce", "sum", "r.sigmf-meta", says="its samples are missing")


@pytest.mark.parametrize("name", ["'other.inc'", "other.inc", "./other.inc"])
def test_grdecl_opens_no_included_file_and_says_so(pentad, name):
    (pentad.folder / "other.inc").write_text("PERMX\n2*5 /\n")
    deck = f"DIMENS\n2 1 1 /\nINCLUDE\n{name} /\n"
    (pentad.folder / "a.inc").write_text(deck)
    pentad.fails(*SOLVE.split(), "a.inc", says="that line 3 includes is not opened")

    (pentad.folder / "a.inc").write_text(deck + "PERMX\n2*3 /\n")
    report = pentad.json(*SOLVE.split(), "a.inc")
    assert report["effective_conductivity"]["x"] == pytest.approx(3)
    assert "line 3: the included file is not opened" in report["notes"][0]
