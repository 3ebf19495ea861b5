"""The inputs of pentad reduce: raw recordings, SigMF and arrays, as files and streams."""

import gzip
import hashlib
import io
import json
import lzma
import os
import subprocess

import numpy as np
import pytest
from reduce_inputs import core, notes, streamed_sum, total, values, write_sigmf
from resources import too_large_to_sanitize


def numbers(dtype, count=12):
    """With the ends of an integer type's range, as far as float64 holds them."""
    dtype = np.dtype(dtype)
    rng = np.random.default_rng(count)
    if dtype.kind == "f":
        return rng.normal(size=count).astype(dtype)
    low, high = max(np.iinfo(dtype).min, -(2**53)), min(np.iinfo(dtype).max, 2**53)
    return np.array([low, high, *rng.integers(low, high, count - 2)], dtype)


def as_pairs(parts):
    middle = np.iinfo(parts.dtype).max / 2 if parts.dtype.kind == "u" else 0
    return (parts.astype("f8") - middle).view("c16").tolist()


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


# ---- Raw recordings ----


@pytest.mark.parametrize(
    ("dtype", "extensions"),
    [
        ("i1", "cs8 ci8 sc8 complex16s"),
        ("u1", "cu8 CU8 complex16u"),
        ("<i2", "cs16 ci16 sc16 complex32s"),
        ("<u2", "cu16 complex32u"),
        ("<i4", "cs32 ci32 sc32"),
        ("<f4", "cf32 fc32 cfile complex"),
        ("<f8", "cf64 fc64"),
    ],
)
def test_an_extension_or_the_same_input_type_gives_pairs(pentad, tmp_path, dtype, extensions):
    parts = numbers(dtype)
    for extension in extensions.split():
        parts.tofile(tmp_path / f"x.{extension}")
        assert values(pentad, f"x.{extension}") == as_pairs(parts)
    assert values(pentad, "-", "--input-type", extension, stdin=parts.tobytes()) == as_pairs(parts)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *((f"{kind}{bits}", f"{kind}{bits}") for kind in ("int", "uint") for bits in (8, 32, 64)),
        *[("i16", "<i2"), ("u16", "<u2"), ("f16", "<f2"), ("F32", "<f4"), ("f64", "<f8")],
        *[("i8", "i1"), ("U8", "u1"), ("<i8", "<i8"), ("s8", "i1"), ("s16le", "<i2")],
        *[("int16be", ">i2"), ("rf32_be", ">f4"), ("ri8", "i1"), (">u8", ">u8"), ("f4", "<f4")],
    ],
)
def test_real_input_types(pentad, name, dtype):
    x = numbers(dtype)
    assert values(pentad, "-", "--input-type", name, stdin=x.tobytes()) == x.tolist()


def test_bfloat16_raw_and_as_ml_dtypes_saves_it(pentad, tmp_path):
    wide = (numbers("<f4").view("<u4") & 0xFFFF0000).view("<f4")
    halves = wide.view("<u2")[1::2].copy()
    (tmp_path / "x.bin").write_bytes(halves.tobytes())
    (tmp_path / "void.npy").write_bytes(npy_bytes(halves).replace(b"<u2", b"<V2"))
    np.save(tmp_path / "bits.npy", halves.astype(">u2"))
    for name in ("x.bin", "void.npy", "bits.npy"):
        assert values(pentad, name, "--input-type", "bf16") == wide.tolist()
    pentad.fails("reduce", "sum", "void.npy", says="--input-type bf16")
    pentad.fails("reduce", "sum", "void.npy", "--input-type", "f32", says="2 bytes")


@pytest.mark.parametrize("name", ["i8", "u8", "i8be", "c8", "c16"])
def test_a_type_with_two_widths_is_noted_or_refused(pentad, name):
    if name in ("i8", "u8"):
        assert "as 8 bits" in notes(pentad, "-", "--input-type", name, stdin=bytes(8))
    else:
        pentad.fails("reduce", "sum", "-", "--input-type", name, status=2, says="NumPy")
    if name[0] != "c":
        arguments = ["laplace", "tortuosity", "x.raw", "--size", "x=2,y=2", "--input-type", name]
        (pentad.folder / "x.raw").write_bytes(bytes(32))
        pentad.fails(*arguments, status=2, says="int64")


@pytest.mark.parametrize("rate", ["2.4M", "2400k", "2.4Msps", "2.4MS/s"])
def test_a_rate_as_the_programs_of_radio_write_it(pentad, rate):
    options = ["--input-type", "c64", "--sample-rate", rate]
    report = pentad.json("reduce", "sum", "-", *options, stdin=np.complex64(1 + 2j).tobytes())
    assert (report["sample_rate"], report["value"]) == (2.4e6, [1, 2])


def test_options_beat_the_extension_and_are_said(pentad, tmp_path):
    (tmp_path / "x.cu8").write_bytes(bytes([0, 255, 128, 130]))
    options = ["--offset", 128, "--scale", 0.5]
    assert values(pentad, "x.cu8", *options) == [-64 + 63.5j, 1j]
    assert "minus 128 and then times 0.5" in notes(pentad, "x.cu8", *options)
    assert values(pentad, "x.cu8", "--input-type", "cs8") == [-1j, -128 - 126j]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_partial_sample_is_named(pentad, tmp_path, pack):
    content = pack(bytes(range(1, 256)) * 100 + b"12")
    (tmp_path / "x.cs16").write_bytes(content)
    says = ["partial sample", "4 bytes", "25502 leave 2 over"]
    pentad.fails("reduce", "sum", "x.cs16", says=says)
    pentad.fails("reduce", "sum", "-", "--input-type", "cs16", stdin=content, says=says)


@pytest.mark.parametrize("kind", ["gzip", "xz"])
def test_packed_streams_of_several_members_and_their_damage(pentad, request, kind):
    if kind == "xz":
        request.getfixturevalue("xz")
    pack = gzip.compress if kind == "gzip" else lambda data: lzma.compress(data, preset=0)
    x = numbers("<i2", 200_000)
    packed = pack(x.tobytes()[:100_001]) + pack(x.tobytes()[100_001:]) + bytes(8)
    arguments = ["-", "--input-type", "int16"]
    assert total(pentad, *arguments, stdin=packed) == x.sum()
    pentad.fails("reduce", "sum", *arguments, stdin=packed[:-20], says=[kind, "truncated"])
    damaged = packed[:-5000] + bytes([packed[-5000] ^ 1]) + packed[-4999:]
    pentad.fails("reduce", "sum", *arguments, stdin=damaged, says=[kind, "damaged"])


def test_redirected_input_is_read_from_where_the_shell_left_it(pentad, tmp_path):
    (tmp_path / "x.bin").write_bytes(bytes([100, 100, 1, 2, 3]))
    command = [pentad.program, "reduce", "sum", "-", "--input-type", "uint8", "--json"]
    with open(tmp_path / "x.bin", "rb", buffering=0) as file:
        file.seek(2)
        assert json.loads(subprocess.check_output(command, stdin=file))["value"] == 6


# ---- Arrays and channels ----


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["u1", ">i2", "<f4", ">f8"])
def test_channels_of_an_array(pentad, tmp_path, dtype, order):
    x = np.asarray(numbers(dtype, 15).reshape(5, 3), order=order)
    np.save(tmp_path / "x.npy", x)
    wide = x.astype("f8")
    assert values(pentad, "x.npy", "--channel", "2,0") == (wide[:, 2] + 1j * wide[:, 0]).tolist()
    assert values(pentad, "-", "--channel", 1, stdin=npy_bytes(x)) == wide[:, 1].tolist()


@pytest.mark.parametrize(
    ("shape", "order"), [((100_000, 3), "C"), ((100_000, 3), "F"), ((3, 100_000), "C")]
)
def test_channels_of_long_and_wide_arrays(pentad, tmp_path, shape, order):
    x = np.asarray(numbers("<i4", 300_000).reshape(shape), order=order)
    np.save(tmp_path / "x.npy", x)
    wanted = [x[:, 2].sum(), x[:, 1].sum()]
    assert total(pentad, "x.npy", "--channel", "2,1") == wanted
    if order == "C":
        assert total(pentad, "-", "--channel", "2,1", stdin=npy_bytes(x)) == wanted
    else:
        pentad.fails("reduce", "sum", "-", "--channel", "2,1", stdin=npy_bytes(x), says="Fortran")


def test_big_endian_complex_elements_keep_their_parts(pentad):
    z = numbers("<f8").view("<c16")
    assert values(pentad, "-", stdin=gzip.compress(npy_bytes(z.astype(">c16")))) == z.tolist()


@pytest.mark.parametrize(
    ("array", "channel", "status", "says"),
    [
        (np.ones((4, 2)), "2", 1, "2 channels, counted from 0"),
        (np.ones((4, 2)), "1,1", 2, "twice"),
        (np.ones((4, 2)), "left", 2, "number from 0"),
        (np.ones((4, 2), complex), "0,1", 1, "complex already"),
        (np.ones((4, 2, 2)), "0", 1, "3 axes"),
    ],
)
def test_a_bad_channel_is_named(pentad, array, channel, status, says):
    arguments = ["reduce", "sum", "-", "--channel", channel]
    pentad.fails(*arguments, stdin=npy_bytes(array), status=status, says=says)


def test_a_streamed_array_must_have_its_own_length(pentad):
    content = npy_bytes(np.ones(100_000))
    pentad.fails("reduce", "sum", "-", stdin=content[:-8], says="truncated")
    pentad.fails("reduce", "sum", "-", stdin=content + b"abc", says="3 bytes follow")
    pentad.fails("reduce", "sum", "-", stdin=npy_bytes(np.array([{}])), says="pickled")


def test_one_pipe_gives_both_factors(pentad):
    x = numbers("<i2", 3_000_000).reshape(-1, 2)
    arguments = ["reduce", "dotu", "-", "--channel", 0, "--channel", 1]
    assert pentad.json(*arguments, stdin=npy_bytes(x))["value"] == x[:, 0].astype(int) @ x[:, 1]
    arguments = ["reduce", "dotu", "-", "--column", "a", "--column", "b"]
    assert pentad.json(*arguments, stdin="a,b\n" + "2,3\n-1,5\n" * 600_000)["value"] == 600_000


# ---- SigMF ----


SIGMF_PARTS = {"i8": "i1", "u8": "u1"} | {
    f"{part}_{name}": f"{order}{part[0]}{int(part[1:]) // 8}"
    for part in ("f32", "f64", "i32", "i16", "u32", "u16")
    for name, order in (("le", "<"), ("be", ">"))
}


@pytest.mark.parametrize("part", SIGMF_PARTS)
def test_every_sigmf_type(pentad, tmp_path, part):
    parts = numbers(SIGMF_PARTS[part])
    write_sigmf(tmp_path, parts.tobytes(), datatype=f"r{part}")
    assert values(pentad, "r.sigmf-meta") == parts.tolist()
    write_sigmf(tmp_path, parts.tobytes(), datatype=f"c{part}", num_channels=2)
    assert values(pentad, "r.sigmf-data", "--channel", 1) == as_pairs(parts)[1::2]


def test_sigmf_by_its_bare_name_has_channels_and_a_rate(pentad, tmp_path):
    write_sigmf(tmp_path, bytes(range(12)), num_channels=3, sample_rate=48000)
    report = pentad.json("reduce", "sum", "r", "--axis", 0)
    assert (report["value"], report["sample_rate"]) == ([18, 22, 26], 48000)
    assert pentad.json("reduce", "sum", "r", "--sample-rate", "1kHz")["sample_rate"] == 1000
    assert values(pentad, "r", "--channel", "2,0") == [2, 5 + 3j, 8 + 6j, 11 + 9j]
    assert total(pentad, "r", "--input-type", "int32", "--channel", 0) == 0x03020100


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize(("offset", "base"), [(0, 0), (1000, 1000), (1000, 0)])
def test_captures_and_annotations(pentad, tmp_path, offset, base, is_packed):
    x = (2 ** np.arange(10)).astype("<i2")
    content = b"abc" + x[:4].tobytes() + b"defgh" + x[4:].tobytes() + b"i"
    captures = [core(sample_start=base + k, header_bytes=n) for k, n in [(0, 3), (4, 5), (7, 0)]]
    annotations = [
        core(sample_start=base + 1, label="to the end of its capture"),
        core(sample_start=base + 3, sample_count=2.0, comment="over\na header"),
        core(sample_start=base + 7),
        core(sample_start=base + 8, sample_count=100),
    ]
    fields = {"datatype": "ri16_le", "trailing_bytes": 1, "offset": offset}
    write_sigmf(tmp_path, content, captures, annotations, **fields)
    if is_packed:
        (tmp_path / "r.sigmf-data").unlink()
        (tmp_path / "r.sigmf-data.gz").write_bytes(gzip.compress(content))
    assert values(pentad, "r") == x.tolist()
    assert total(pentad, "r", "--annotation", "all") == [14, 24, 896, 768]
    assert total(pentad, "r", "--annotation", "over a header") == 24
    said = notes(pentad, "r")
    assert "SHA-512 matches" in said
    assert "cut 1 annotation" in said


@pytest.mark.parametrize("size", [1, 111, 112, 127, 128, 129, 240, 3_000_001])
def test_the_checksum_is_checked_when_all_is_read(pentad, tmp_path, size):
    content = np.random.default_rng(size).bytes(size)
    write_sigmf(tmp_path, content, sha512=hashlib.sha512(content).hexdigest().upper())
    assert "SHA-512 matches" in notes(pentad, "r")
    (tmp_path / "r.sigmf-data").write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    pentad.fails("reduce", "sum", "r", "-o", "out.npy", says=["r.sigmf-data", "SHA-512"])
    if size > 1:
        pentad.fails("reduce", "dotc", "r", "--lag", 1, says="SHA-512")
        assert "not checked" in notes(pentad, "r", "--start", 1)


def test_a_foreign_dataset_is_read_and_never_overwritten(pentad, tmp_path):
    (tmp_path / "in").mkdir()
    content = npy_bytes(np.arange(5, dtype="i1"))
    captures = [core(sample_start=0, header_bytes=len(content) - 5)]
    write_sigmf(tmp_path / "in", content, captures, dataset="x.npy", metadata_only=True)
    (tmp_path / "in/r.sigmf-data").rename(tmp_path / "in/x.npy")
    assert total(pentad, "in/r.sigmf-meta") == 10
    pentad.fails("reduce", "sum", "in/r", "-o", "in/x.npy", says="never overwritten")
    assert (tmp_path / "in/x.npy").read_bytes() == content


@pytest.mark.parametrize("name", ["r.sigmf-meta", "r.sigmf-data"])
def test_a_state_replaces_neither_sigmf_file(pentad, tmp_path, name):
    write_sigmf(tmp_path, b"ab")
    before = (tmp_path / name).read_bytes()
    pentad.fails("reduce", "sum", "r", "--save", name, says="never overwritten")
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"datatype": "cf24_le"}, '"cf24_le" is not a type'),
        ({"datatype": None}, "core:datatype is missing"),
        ({"num_channels": 0}, "core:num_channels must be from 1"),
        ({"num_channels": "2"}, "core:num_channels must be a whole number"),
        ({"num_channels": 3}, "partial sample: a sample of 3 channels"),
        ({"sample_rate": -1}, "core:sample_rate"),
        ({"sha512": "abc"}, "128 hexadecimal digits"),
        ({"dataset": "./r.sigmf-data"}, "no folder"),
        ({"dataset": "absent.dat"}, 'put "absent.dat" beside it'),
        ({"dataset": "absent.dat", "metadata_only": True}, "core:metadata_only"),
        ({"trailing_bytes": 9}, "cut short"),
        ({"captures": [core(sample_start=9, header_bytes=1)]}, "cut short"),
        ({"captures": [core(sample_start=2**62, header_bytes=1)]}, "beyond any file"),
        ({"captures": [core(sample_start=2), core(sample_start=1)]}, "captures[1]"),
        ({"annotations": [core(sample_count=1)]}, "annotations[0]: core:sample_start is missing"),
        ({"annotations": {}}, "must be lists"),
    ],
)
def test_bad_metadata_is_named(pentad, tmp_path, fields, says):
    write_sigmf(tmp_path, bytes(8), **fields)
    pentad.fails("reduce", "sum", "r.sigmf-meta", says=says)


def test_sigmf_without_usable_metadata(pentad, tmp_path):
    for name in ("r.sigmf-data", "r.sigmf"):
        (tmp_path / name).write_bytes(bytes([1, 2]))
    pentad.fails("reduce", "sum", "r.sigmf", says="tar -xf")
    pentad.fails("reduce", "sum", "r.sigmf-data", says=["no .sigmf-meta", "--input-type"])
    assert total(pentad, "r.sigmf-data", "--input-type", "ci8") == [1, 2]
    (tmp_path / "r.sigmf-meta").write_text('{\n"global": {,}}')
    pentad.fails("reduce", "sum", "r.sigmf-data", says=["line 2", "JSON"])


def test_the_sigmf_logo(pentad, data):
    report = pentad.json("reduce", "sum", data / "reduce/sigmf_logo", "--channel", "0,1")
    assert report["hex"] == ["-0x1.b3624ap+23", "0x1.4b7bcf4p+28"]
    assert "SHA-512 matches" in " ".join(report["notes"])


# ---- Memory ----


@too_large_to_sanitize
def test_a_file_of_over_a_gigabyte_streams_through(pentad, tmp_path):
    with open(tmp_path / "x.cf32", "wb") as file:
        file.seek(1_200_000_000)
        file.write(np.complex64(3 + 4j).tobytes())
    assert streamed_sum(pentad, "x.cf32") == 3 + 4j


@too_large_to_sanitize
def test_a_pipe_of_over_a_gigabyte_streams_through(pentad, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = subprocess.Popen(["sh", "-c", "exec head -c 1100000000 /dev/zero >pipe"], cwd=tmp_path)
    try:
        assert streamed_sum(pentad, "pipe", "--input-type", "f64", "--offset", -1) == 137_500_000
    finally:
        writer.kill()
        writer.wait()
