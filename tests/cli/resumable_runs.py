"""What the tests of checkpoints share: a run that keeps one, and the layout of its bytes."""

import struct
import zlib

STEPS = {
    "leapfrog": ["--dt", 0.003],
    "euler": ["--dt", 0.003],
    "symplectic-euler": ["--dt", 0.003],
    "hermite": [],
    "adaptive": [],
}


def everything(integrator="leapfrog"):
    """The options of a run that writes all that it can, into its working directory."""
    options = ["--integrator", integrator, *STEPS[integrator], "--softening", "halo=0.1,0.05"]
    options += ["--every", 0.1, "--log", "log.csv", "--snapshots", "snap.tipsy"]
    options += ["--density", "12,8"]
    options += ["--byte-order", "little", "-o", "end.csv", "-o", "film=film.npy"]
    options += ["-o", "density=map.npy", "--checkpoint", "run.ckpt"]
    return options + (["-o", "density-sum=sum.npy"] if STEPS[integrator] else [])


def files_in(folder):
    """All but the checkpoint, which records how the run was split."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "run.ckpt"}


def assert_same_files(a, b):
    first, second = files_in(a.folder), files_in(b.folder)
    differing = [name for name in first | second if first.get(name) != second.get(name)]
    assert not differing, differing


def run(pentad, *options):
    return pentad.json("nbody", "run", "../in.csv", *options)


def resume(pentad, *options):
    return pentad.json("nbody", "resume", "run.ckpt", *options)


def header_size(saved):
    """The library's. Its words 1 to 3 are the version, the file's size and the attachment's."""
    return 8 * {1: 49, 2: 51}[struct.unpack_from("<q", saved, 8)[0]]


def read_records(path):
    """By the description in docs/nbody-runs.md."""
    saved, records = path.read_bytes(), {}
    rest = saved[header_size(saved) :][: struct.unpack_from("<q", saved, 24)[0]]
    while rest:
        name, size = struct.unpack_from("<16sQ", rest)
        records[name.rstrip(b"\0").decode()] = rest[24 : 24 + size]
        rest = rest[24 + size + -size % 8 :]
    return records


def pack(records):
    return b"".join(
        struct.pack("<16sQ", name.encode(), len(value)) + value + bytes(-len(value) % 8)
        for name, value in records.items()
        if value is not None
    )


def sealed(contents):
    return contents + struct.pack("<Q", zlib.crc32(contents))


def attach(path, attachment):
    """Leaves a sound checkpoint of the library's, as a program of its own would save it."""
    saved = path.read_bytes()
    header, old = header_size(saved), struct.unpack_from("<q", saved, 24)[0]
    body = attachment + bytes(-len(attachment) % 8) + saved[header + old + -old % 8 : -8]
    sizes = struct.pack("<qq", header + len(body) + 8, len(attachment))
    path.write_bytes(sealed(saved[:16] + sizes + saved[32:header] + body))
