"""Small files that stand for gigabytes, made without ever holding those."""

import gzip
import io
import lzma
import struct
import zlib

import numpy as np

BLOCK = 1 << 24
GIGABYTES_3 = 192 * BLOCK


def gzipped(head, size, filler=b"\0", level=6):
    """`head` and then about `size` bytes of `filler`, in many members."""
    block = gzip.compress(filler * (BLOCK // len(filler)), level)
    return gzip.compress(head) + block * (size // BLOCK)


def xzipped(head, size, filler=b"\0"):
    block = lzma.compress(filler * (BLOCK // len(filler)), preset=0)
    return lzma.compress(head, preset=0) + block * (size // BLOCK)


def deflated(head, size):
    """One zlib stream of `head` and `size` zeros."""
    packer = zlib.compressobj()
    start = packer.compress(head) + packer.flush(zlib.Z_FULL_FLUSH)
    block = packer.compress(bytes(BLOCK)) + packer.flush(zlib.Z_FULL_FLUSH)
    end = (packer.compress(bytes(size % BLOCK)) + packer.flush())[:-4]
    high, low = divmod(zlib.adler32(head), 1 << 16)
    checksum = struct.pack(">HH", (high + size * low) % 65521, low)
    return start + block * (size // BLOCK) + end + checksum


def npy_header(shape, kind="|u1"):
    stream = io.BytesIO()
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


def nrrd(sizes, encoding, voxels):
    lines = f"NRRD0004\ntype: uchar\ndimension: 3\nsizes: {sizes}\nencoding: {encoding}\n\n"
    return lines.encode() + voxels


def metaimage(sizes, is_compressed, voxels):
    lines = f"NDims = 3\nDimSize = {sizes}\nElementType = MET_UCHAR\n"
    return f"{lines}CompressedData = {is_compressed}\nElementDataFile = LOCAL\n".encode() + voxels


def png(width, height, pixels, extras=()):
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    chunks = [b"IHDR" + header, *extras, b"IDAT" + pixels, b"IEND"]
    sealed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(sealed)


def bmp(width, height, compression):
    header = struct.pack("<IIIIiiHHI20x", 0, 0, 58, 40, width, height, 1, 8, compression)
    return b"BM" + header + bytes(4) + b"\0\1"


def tiff(width, height, compression, strip, pages=1):
    """All pages have the one strip."""
    tags = {256: width, 257: height, 258: 8, 259: compression, 262: 1, 273: 8, 279: len(strip)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    first, step = 8 + len(strip), 6 + len(entries)
    links = [*range(first + step, first + step * pages, step), 0]
    directories = (struct.pack("<H", len(tags)) + entries + struct.pack("<I", k) for k in links)
    return b"II*\0" + struct.pack("<I", first) + strip + b"".join(directories)


# ---- MATLAB ----

CELL, STRUCT, UINT8 = 1, 2, 9


def matrix(kind, shape, content, unwritten=0):
    """A variable named RF, whose content goes on for `unwritten` bytes."""
    head = struct.pack("<IIII IIII II8s", 6, 8, kind, 0, 5, 8, *shape, 1, 2, b"RF")
    return struct.pack("<II", 14, len(head) + len(content) + unwritten) + head + content


def zeros_matrix(rows, columns, extra=0):
    size = rows * columns
    head = matrix(UINT8, (rows, columns), struct.pack("<II", 2, size), size)
    return compressed(deflated(head, size + extra))


def compressed(stream):
    return struct.pack("<II", 15, len(stream)) + stream


def mat(variables):
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + variables


def nested(kind, depth):
    fields = struct.pack("<HHI II8s", 5, 4, 8, 1, 8, b"a") if kind == STRUCT else b""
    level = len(matrix(kind, (1, 1), fields))
    heads = (matrix(kind, (1, 1), fields, 8 + k * level) for k in reversed(range(depth)))
    return b"".join(heads) + struct.pack("<II", 14, 0)
