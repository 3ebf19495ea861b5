"""Tipsy files, as their writers vary them."""

import gzip
import struct

import numpy as np
import pytest
from snapshot_files import BODIES, IDS, contents, noted, tipsy_bytes

SOFTENING = float(np.float32(0.7)) * 2 / 2.8


def read(pentad, data, name="in.bin"):
    (pentad.folder / name).write_bytes(data)
    return contents(pentad, name)


# ---- Reading ----


@pytest.mark.parametrize(
    ("data", "order"),
    [
        (tipsy_bytes(">"), "big"),
        (tipsy_bytes("<", pad=32550), "little"),
        (tipsy_bytes("<", pad=None), "little"),
        (gzip.compress(tipsy_bytes(">", phi=-1.5), mtime=0), "big"),
    ],
    ids=["standard", "garbage-pad", "no-pad", "gzip"],
)
def test_headers_and_byte_orders(pentad, data, order):
    info, found = read(pentad, data)
    assert np.array_equal(found["bodies"], BODIES)
    assert found["type"] == [1] * 7 + [4] * 2
    assert found["softening"] == pytest.approx([SOFTENING] * 9, rel=1e-15)
    assert (info["format"], info["has_ids"]) == (f"{order}-endian Tipsy", False)
    assert (info["time"], info["G"], info["kernel"], info["notes"]) == (0.5, 1, "spline", [])


def test_gas_is_collisionless(pentad):
    info, found = read(pentad, tipsy_bytes(counts=(3, 4, 2), extra=5.0))
    assert np.array_equal(found["bodies"], BODIES)
    assert found["type"] == [0] * 3 + [1] * 4 + [4] * 2
    assert found["softening"] == pytest.approx([SOFTENING] * 9, rel=1e-15)
    for words in "collisionless", "temperature", "formation times":
        assert noted(info, words)


def test_bonsai_ids_in_phi(pentad):
    info, found = read(pentad, tipsy_bytes("<", phi=IDS + 200_000_000))
    assert found["id"] == list(IDS + 200_000_000)
    assert info["softening"] == pytest.approx(SOFTENING, rel=1e-15)


@pytest.mark.parametrize(("first", "pad"), [(0, 0), (2 * 10**18, 2), (3 * 10**18, 2)])
def test_bonsai_ids_across_eps_and_phi(pentad, first, pad):
    ids = IDS + first
    info, found = read(pentad, tipsy_bytes("<", eps=ids % 2**32, phi=ids >> 32, pad=pad))
    assert found["id"] == list(ids)
    assert (info["softening"], info["kernel"]) == (None, None)


@pytest.mark.parametrize(
    ("eps", "words"), [(-1.0, "not lengths"), (np.nan, "not lengths"), (1e9, "exceeds the whole")]
)
def test_an_odd_eps_is_remarked_on(pentad, eps, words):
    assert noted(read(pentad, tipsy_bytes(eps=eps))[0], words)


@pytest.mark.parametrize(
    "side",
    [
        "\n".join(map(str, [9, *IDS])).encode(),
        struct.pack(">10i", 9, *IDS),
        struct.pack(">i9q", 9, *IDS),
    ],
    ids=["text", "int32", "int64"],
)
def test_ids_in_a_side_file(pentad, side):
    (pentad.folder / "in.bin.iord").write_bytes(side)
    assert read(pentad, tipsy_bytes())[1]["id"] == list(IDS)
    (pentad.folder / "in.bin.iord").write_bytes(side[:-4])
    pentad.fails("nbody", "info", "in.bin", says="in.bin.iord: does not hold the ids of 9 bodies")


def test_a_filled_unit_box_may_be_cosmological(pentad):
    box = np.random.default_rng(1).uniform(-0.5, 0.5, (512, 9))
    data = struct.pack(">d6i", 0.25, 512, 3, 0, 512, 0, 0)
    box[:, [0, 7, 8]] = 1e-3, 0, 0
    assert noted(read(pentad, data + box.astype(">f4").tobytes())[0], "cosmological")


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (tipsy_bytes()[:-4], "truncated"),
        (tipsy_bytes()[:30], "truncated"),
        (tipsy_bytes() + bytes(9 * 12), "float64"),
        (struct.pack(">d6i", 0, 2**31 - 1, 3, 0, 2**31 - 1, 0, 0), "truncated"),
        (
            struct.pack(">d6i", 0, 9, 3, 0, 7, 1, 0),
            "counts 9 bodies, and 0 gas, 7 dark and 1 stars",
        ),
        (struct.pack(">d", np.nan) + tipsy_bytes()[8:], "its time is nan"),
        (struct.pack("<i6i232xi", 256, 0, 9, 3, 0, 0, 0, 256), "GADGET's older binary format"),
        (bytes(range(256)), "a Tipsy file or a GADGET snapshot"),
    ],
    ids=range(8),
)
def test_a_damaged_or_foreign_file(pentad, data, says):
    (pentad.folder / "in.tipsy").write_bytes(data)
    pentad.fails("nbody", "info", "in.tipsy", says=says)


# ---- Writing ----


@pytest.mark.parametrize(("options", "order"), [([], ">"), (["--byte-order", "little"], "<")])
def test_a_round_trip_gives_the_same_bytes(pentad, options, order):
    layout = {"counts": (3, 4, 2), "eps": np.linspace(0.1, 0.9, 9), "phi": IDS}
    (pentad.folder / "in.bin").write_bytes(tipsy_bytes("<", pad=7, **layout))
    result = pentad.json("nbody", "convert", "in.bin", "-o", "out.std", *options)
    assert (pentad.folder / "out.std").read_bytes() == tipsy_bytes(order, **layout)
    assert not noted(result, "rounds")


def test_each_loss_is_noted(pentad):
    table = f"m,x,y,id,type\n1,0.1,0,{2**40},4\n2,1,0,5,2\n"
    (pentad.folder / "in.csv").write_text(table)
    options = ["--G", 4, "--softening", 0.25, "-o", "out.tipsy"]
    result = pentad.json("nbody", "convert", "in.csv", *options)
    for words in "by G = 4", "float32", "--kernel plummer", "only gas", "the order", "these ids":
        assert noted(result, words)
    info, found = contents(pentad, "out.tipsy")
    assert (list(found["bodies"][:, 0]), found["type"]) == ([8, 4], [1, 4])
    assert (info["G"], info["has_ids"]) == (1, False)


@pytest.mark.parametrize("mass", [1e41, 1e-50])
def test_a_mass_beyond_float32_is_refused(pentad, mass):
    (pentad.folder / "in.csv").write_text(f"m,x,y\n1,0,0\n{mass},1,0\n")
    pentad.fails("nbody", "convert", "in.csv", "-o", "out.tipsy", says=["body 1", "float32"])


def test_a_softening_that_would_read_as_an_id_is_refused(pentad):
    (pentad.folder / "in.csv").write_text("m,x,y\n1,0,0\n1,1,0\n")
    options = ["--softening", 1e-41, "-o", "out.tipsy"]
    pentad.fails("nbody", "convert", "in.csv", *options, says=["body 0", "float32"])


def test_an_older_side_file_is_noted(pentad):
    command = ["nbody", "make", "kepler", "-o", "out.tipsy"]
    assert not noted(pentad.json(*command), ".iord")
    (pentad.folder / "out.tipsy.iord").write_text("2\n7\n8\n")
    assert noted(pentad.json(*command), "out.tipsy.iord is older")
