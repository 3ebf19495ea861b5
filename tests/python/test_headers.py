"""The binding's structs, enumerators and prototypes are those of the headers."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest

from pentad import _c, _dlpack
from pentad.beamform import _header as beamform_header
from pentad.laplace import _header as laplace_header
from pentad.nbody import _header as nbody_header
from pentad.qtm import _header as qtm_header

INCLUDE = Path(__file__).parents[2] / "include"
# The package runs on one rank.
BOUND = [path for path in INCLUDE.glob("*/*.h") if path.stem not in ("ranks", "mpi")]
FOR_RANKS = re.compile("_slabs|_create_part|_gather")
HEADERS = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in BOUND), flags=re.S)
SCALARS = {
    "void": None,
    "bool": ctypes.c_bool,
    "char": ctypes.c_char,
    "int": ctypes.c_int,
    "uint8_t": ctypes.c_uint8,
    "int32_t": ctypes.c_int32,
    "uint32_t": ctypes.c_uint32,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "double": ctypes.c_double,
    "pentad_progress_callback": _c.ProgressCallback,
    "pentad_laplace_monitor": laplace_header.LaplaceMonitor,
}
ENUMS = re.findall(r"typedef enum (\w+)", HEADERS)
OPAQUE = re.findall(r"typedef struct (\w+) \1;", HEADERS)
STRUCTS = {
    "pentad" + re.sub("[A-Z]", r"_\g<0>", struct.__name__).lower(): struct
    for struct in _c.Struct.__subclasses__()
}


def declared(declaration):
    """The ctypes type and the name in a declaration such as `const double *angles`."""
    base, stars, name = re.fullmatch(r"\s*(?:const )?(\w+)\s+(\**)(\w+)\s*", declaration).groups()
    if stars and base in ("void", "char", *OPAQUE):
        c_type, stars = ctypes.c_char_p if base == "char" else ctypes.c_void_p, stars[1:]
    else:
        c_type = ctypes.c_int if base in ENUMS else {**SCALARS, **STRUCTS}[base]
    return ctypes.POINTER(c_type) if stars else c_type, name


def compiler_complaints(claims):
    lines = "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    return subprocess.run(
        ["cc", f"-I{INCLUDE}", "-fsyntax-only", "-xc", "-"],
        input=f"#include <pentad/pentad.h>\n{lines}",
        capture_output=True,
        text=True,
        check=False,
    ).stderr


def layout_claims(name, struct):
    yield f"sizeof({name}) == {ctypes.sizeof(struct)}"
    for field, _ in struct._fields_:
        yield f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
        yield f"sizeof(({name}){{0}}.{field}) == {getattr(struct, field).size}"


@pytest.mark.parametrize("name", STRUCTS)
def test_a_struct_has_the_fields_and_layout_of_its_header(name):
    body = re.search(rf"typedef struct {name} {{(.*?)}}", HEADERS, re.S)[1]
    in_header = []
    for line in re.sub(r"\[\w+\]", "", body).split(";")[:-1]:
        first, *others = line.split(",")
        c_type, field = declared(first)
        in_header += [(each.strip(" *"), c_type) for each in (field, *others)]
    in_binding = [
        (field, c_type._type_ if issubclass(c_type, ctypes.Array) else c_type)
        for field, c_type in STRUCTS[name]._fields_
    ]
    assert in_binding == in_header
    assert compiler_complaints(layout_claims(name, STRUCTS[name])) == ""


def test_a_wrong_layout_would_be_noticed():
    class Swapped(ctypes.Structure):
        _fields_ = nbody_header.NbodyStepping._fields_[::-1]

    assert "offsetof" in compiler_complaints(layout_claims("pentad_nbody_stepping", Swapped))


def test_every_struct_of_the_headers_is_bound():
    assert set(re.findall(r"typedef struct (\w+) {", HEADERS)) == set(STRUCTS)


def test_enumerators_and_constants_have_their_values():
    bound = vars(_c) | vars(beamform_header) | vars(laplace_header) | vars(nbody_header)
    bound |= vars(qtm_header)
    claims = [
        f"{enum.prefix}{name.upper().replace('-', '_')} == {value}"
        for enum in bound.values()
        if isinstance(enum, _c.Enum)
        for name, value in enum.items()
    ]
    claims += [f"PENTAD_{name} == {value}" for name, value in bound.items() if type(value) is int]
    assert len(claims) > 40
    assert compiler_complaints(claims) == ""
    ours = {claim.split()[0] for claim in claims}
    assert (
        set(re.findall(r"(PENTAD_(?:BEAMFORM|LAPLACE(?!_SIDE)|NBODY|QTM)_\w+) =", HEADERS)) <= ours
    )
    assert float(re.search(r"SOLAR_GRAVITY (\S+)", HEADERS)[1]) == nbody_header.SOLAR_GRAVITY
    assert (
        float(re.search(r"define \w+EARTH_RADIUS_KM (\S+)", HEADERS)[1])
        == qtm_header.QTM_EARTH_RADIUS_KM
    )


def test_every_function_of_the_larger_engines_is_bound():
    for name in re.findall(r"\b(pentad_(?:beamform|laplace|nbody|qtm(?!_cell_))_\w+)\(", HEADERS):
        assert FOR_RANKS.search(name) or getattr(_c.library, name).argtypes, name


def test_every_function_that_the_package_calls_has_its_prototype():
    sources = "".join(path.read_text() for path in Path(_c.__file__).parent.rglob("*.py"))
    called = set(re.findall(r"library\.(pentad_\w+)", sources))
    called |= set(re.findall(r"\b(pentad_nbody_\w+)\(", HEADERS))
    called |= {init.__name__ for init in _c._INITS.values()}
    assert len(called) > 50
    for name in called:
        head, parameters = re.search(
            rf"PENTAD_API ([\w\s*]+\b{name})\((.*?)\)", HEADERS, re.S
        ).groups()
        parameters = re.sub(r"(\w+)\[\w+\]", r"*\1", parameters)
        expected = [declared(each)[0] for each in parameters.split(",") if each != "void"]
        function = getattr(_c.library, name)
        given = [ctypes.c_void_p if t is ctypes.py_object else t for t in function.argtypes]
        assert (name, function.restype, given) == (name, declared(head)[0], expected)


@pytest.mark.parametrize("rank", range(_c.MAX_RANK + 1))
def test_a_view_is_packed_as_a_pentad_array(rank):
    shape, strides = tuple(range(2, 2 + rank)), tuple(range(-9, -9 + rank))
    array = _dlpack.pack(1 << 40, 11, 2, shape, strides)
    assert (array.data, array.type, array.memory, array.rank) == (1 << 40, 11, 2, rank)
    assert (tuple(array.shape[:rank]), tuple(array.strides[:rank])) == (shape, strides)
