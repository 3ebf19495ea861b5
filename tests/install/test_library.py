"""The installed libraries and headers, as a C programmer meets them."""

import os
import re
import subprocess

import pytest
from conftest import BUILD, ROOT, files_under, libraries_needed, make, run

HEADERS = sorted(path.name for path in (ROOT / "include/pentad").iterdir() if path.stem != "mpi")
EXAMPLES = sorted(path for path in (ROOT / "examples").glob("*.c") if path.stem != "mpi")
VERSION = re.search(r'PENTAD_VERSION "(.*)"', (ROOT / "include/pentad/core.h").read_text())[1]
MAJOR = int(VERSION.split(".")[0])
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def test_the_shared_library_has_a_version(tree):
    assert (tree.lib / "libpentad.so").resolve().name == f"libpentad.so.{VERSION}"
    assert f"[libpentad.so.{MAJOR}]" in run("readelf", "--dynamic", tree.lib / "libpentad.so")
    assert tree.run("pkg-config", "--modversion", "pentad").strip() == VERSION


def test_the_shared_library_needs_no_cuda_toolkit(tree):
    assert not [name for name in libraries_needed(tree.lib / "libpentad.so") if "cuda" in name]


@pytest.mark.parametrize(("library", "table"), [("libpentad.so", "-D"), ("libpentad.a", "-g")])
def test_the_exported_names_are_those_of_the_headers(tree, library, table):
    text = "".join((tree.prefix / "include/pentad" / name).read_text() for name in HEADERS)
    declared = set(re.findall(r"^PENTAD_API [^(;]*?(\w+)\(", text, re.MULTILINE))
    listing = run("nm", table, "--defined-only", tree.lib / library)
    assert set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)) == declared
    assert "pentad_version" in declared
    assert all(name.startswith("pentad_") for name in declared)


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("compiler", ["cc -xc -std=c11", "c++ -xc++ -std=c++11"])
def test_a_header_compiles_alone(tree, header, compiler):
    flags = [*STRICT, "-fsyntax-only", f"-I{tree.prefix}/include"]
    run(*compiler.split(), *flags, "-", input=f"#include <pentad/{header}>\n" * 2)


def test_a_cpp_program_links(tree, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <pentad/pentad.h>\n#include <cstdio>\nint main() { std::puts(pentad_version()); }"
    )
    script = "c++ main.cpp $(pkg-config --cflags --libs pentad) && ./a.out"
    assert tree.shell(script, tmp_path).strip() == VERSION


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_an_example_builds_with_pkg_config(tree, tmp_path, example, static):
    flags = tree.run("pkg-config", "--cflags", "--libs", *["--static"] * static, "pentad").split()
    if static:
        flags[flags.index("-lpentad")] = "-l:libpentad.a"
    program = tmp_path / "example"
    run("cc", tree.prefix / "share/doc/pentad/examples" / example.name, *flags, "-o", program)
    assert (f"libpentad.so.{MAJOR}" in libraries_needed(program)) != static
    assert tree.run(program)  # An example verifies its result, and fails if that is wrong.


def configure(tree, folder, version):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(user C)
        find_package(pentad {version} REQUIRED NO_DEFAULT_PATH PATHS "{tree.prefix}")
        foreach(library pentad pentad_static)
          add_executable(with_${{library}} "{ROOT}/examples/qtm.c")
          target_link_libraries(with_${{library}} PRIVATE pentad::${{library}})
        endforeach()
    """)
    command = ["cmake", "-S", folder, "-B", folder / "build"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_an_example_builds_with_find_package(tree, tmp_path):
    done = configure(tree, tmp_path, VERSION)
    assert done.returncode == 0, done.stderr
    run("cmake", "--build", tmp_path / "build")
    for name, is_shared in [("with_pentad", True), ("with_pentad_static", False)]:
        program = tmp_path / "build" / name
        assert (f"libpentad.so.{MAJOR}" in libraries_needed(program)) == is_shared
        assert run(program) == run(BUILD / "examples/qtm")


def test_find_package_refuses_another_major_version(tree, tmp_path):
    done = configure(tree, tmp_path, MAJOR + 1)
    assert done.returncode != 0
    assert f"version: {VERSION}" in done.stderr


def test_the_installed_command_checks_every_engine(tree):
    assert not any("pentad" in name for name in libraries_needed(tree.prefix / "bin/pentad"))
    assert "reduce     " in run(tree.prefix / "bin/pentad", "doctor")


def test_no_installed_text_names_the_checkout_or_the_prefix(tree):
    for path in [*tree.lib.glob("pkgconfig/*"), *tree.lib.glob("cmake/pentad/*")]:
        assert not re.search(f"{ROOT}/|{BUILD}/|/opt/elsewhere", path.read_text()), path


def test_uninstall_removes_what_install_added_and_nothing_else(tmp_path):
    place = [f"DESTDIR={tmp_path}", "PREFIX=/my tools"]
    others = {"my tools/bin/other", "my tools/share/doc/pentad/my-notes.txt"}
    make("install", *place)
    assert "my tools/include/pentad/core.h" in files_under(tmp_path)
    for name in others:
        (tmp_path / name).touch()
    make("uninstall", *place)
    assert files_under(tmp_path) == others
    assert not (tmp_path / "my tools/include/pentad").exists()


def test_installing_as_root_leaves_the_build_to_its_owner(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can install as root")
    build = tmp_path / "build"
    build.mkdir()
    (build / "CMakeCache.txt").write_text("PENTAD_CUDA:STRING=OFF\nPENTAD_TESTS:BOOL=OFF\n")
    os.chown(build, 1234, 1234)
    script = [ROOT / "scripts/install", "install", build, tmp_path / "prefix"]
    subprocess.run(script, capture_output=True, check=False)  # It configures, and finds no library.
    assert (build / "pentad.pc").exists()
    assert {path.stat().st_uid for path in build.rglob("*")} == {1234}
