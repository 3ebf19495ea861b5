"""What a C program relies on: symbols, prototypes, layouts, constants and defaults."""

import ctypes
import re
from pathlib import Path

from built import BUILD, output

from pentad import _c

INCLUDE = Path(__file__).parents[2] / "include"


def headers(include):
    text = "".join(path.read_text() for path in sorted(include.glob("pentad/*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def signature(parameters):
    """The types alone, since a parameter's name binds no caller."""
    unnamed = (re.sub(r"(?<=[\s*])\w+(?=$|\[)", "", each.strip()) for each in parameters.split(","))
    return "(" + ", ".join(" ".join(each.split()) for each in unnamed) + ")"


def prototypes(text):
    for head, parameters in re.findall(r"^PENTAD_API\s+([^(]+)\((.*?)\);", text, re.S | re.M):
        yield f"function {' '.join(head.split())}{signature(parameters)}"
    for head, parameters in re.findall(r"typedef (\w+ \(\*\w+\))\((.*?)\);", text, re.S):
        yield f"callback {head}{signature(parameters)}"


def fields(body):
    """Each field's name and type."""
    for declaration in body.split(";")[:-1]:
        if pointer := re.fullmatch(r"\s*(\w+) \(\*(\w+)\)\((.*)\)", declaration, re.S):
            yield pointer[2], f"{pointer[1]} (*){signature(pointer[3])}"
            continue
        base, declarators = re.fullmatch(r"\s*((?:const )?\w+) (.*)", declaration, re.S).groups()
        for stars, name, lengths in re.findall(r"(\**)(\w+)((?:\[\w+\])*)", declarators):
            yield name, f"{base} {stars}{lengths}".strip()


def measurements(text):
    """Lines of C that print the layouts and constants."""
    for struct, body in re.findall(r"typedef struct (\w+) {(.*?)}", text, re.S):
        members = dict(fields(body))
        if next(iter(members)) != "size":  # Those that start with their size may grow.
            yield f'printf("struct {struct} has %zu bytes\\n", sizeof({struct}));'
        for name, kind in members.items():
            if name != "reserved":
                place = f"offsetof({struct}, {name})"
                yield f'printf("field {struct}.{name} is {kind} at %zu\\n", {place});'
    macros = re.findall(
        r"#define (PENTAD_(?!API|VERSION|LAPLACE_CHECKED|LAPLACE_TRACED)\w+) \S", text
    )
    for name in (*re.findall(r"(PENTAD_\w+) =", text), *macros):
        yield f'printf("constant {name} is %.16g\\n", (double){name});'


def declarations(folder, include=INCLUDE):
    text = headers(include)
    program = "#include <pentad/pentad.h>\n#include <stdio.h>\nint main(void) {\n%s\n}\n"
    source = program % "\n".join(measurements(text))
    output("cc", f"-I{include}", "-xc", "-", "-o", folder / "measure", input=source)
    return [*prototypes(text), *output(folder / "measure").splitlines()]


def symbols(library):
    (soname,) = re.findall(r"SONAME +(\S+)", output("objdump", "-p", library))
    names = output("nm", "-D", "--defined-only", "--format=posix", library).splitlines()
    return [f"symbol {line.split()[0]} in {soname}" for line in names]


def plain(value):
    if isinstance(value, ctypes.Array):
        return [plain(each) for each in value]
    if isinstance(value, ctypes.Structure):
        names = (name for name, _ in value._fields_ if name != "reserved")
        return {name: plain(getattr(value, name)) for name in names}
    return value if isinstance(value, int | float) else "set" if value else None


def defaults():
    """What the init calls give, through the binding, whose structs are tested to be the same."""
    for struct, init in _c._INITS.items():
        for name, value in plain(_c.make(struct)).items():
            if name != "size":
                yield f"default {init.__name__.removesuffix('_init')}.{name} is {value}"


def facts(folder):
    return [*declarations(folder), *symbols(BUILD / "src/libpentad.so"), *defaults()]
