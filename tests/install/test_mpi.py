"""MPI is there for those who ask for it, and no one else needs it."""

import json
import re
import runpy
import shutil
import subprocess

import pytest
from conftest import BUILD, MPI_FILES, ROOT, Tree, files_under, libraries_needed, mpirun, need, run

VERIFIED = r"100 x 120 cells on 3 ranks: the mean is [\d.]+ degrees, verified\n"


def test_nothing_else_needs_mpi(tree):
    for path in tree.prefix / "bin/pentad", tree.lib / "libpentad.so":
        assert not re.search(r"lib(pentad_)?mpi", run("ldd", path))
    assert "MPI_" not in run("nm", tree.lib / "libpentad.a")
    assert "mpi" not in tree.run("pkg-config", "--libs-only-l", "--static", "pentad")


def test_its_files_are_installed_if_it_is_built(tree):
    installed = {name for name in files_under(tree.prefix) if re.search(MPI_FILES, name)}
    lib = tree.lib.relative_to(tree.prefix)
    wanted = {"bin/pentad-mpi", "include/pentad/mpi.h", "share/man/man1/pentad-mpi.1"}
    wanted |= {f"{lib}/{name}" for name in ("libpentad_mpi.a", "pkgconfig/pentad-mpi.pc")}
    assert installed > wanted if (BUILD / "pentad-mpi").exists() else installed == set()


@pytest.mark.parametrize(("name", "table"), [("libpentad_mpi.so", "-D"), ("libpentad_mpi.a", "-g")])
def test_the_library_keeps_to_its_prefix(mpi_tree, name, table):
    listing = run("nm", table, "--defined-only", mpi_tree.lib / name)
    names = re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)
    assert all(name.startswith("pentad_mpi_") for name in names)
    assert names == ["pentad_mpi_context_create"] if table == "-D" else len(names) > 0


def test_the_installed_command_runs_on_ranks(mpi_tree, tmp_path):
    mpi_tree.run("pentad", "beamform", "simulate", "-o", tmp_path / "in.npy")
    options = ["--fs", "20MHz", "--fc", "5MHz", "--pitch", "0.308mm", "--verify", "--json"]
    report = mpirun(mpi_tree, 2, "pentad-mpi", "beamform", "image", tmp_path / "in.npy", *options)
    assert json.loads(report)["ranks"] == 2


def test_the_page_passes_lint(mpi_tree):
    need("mandoc")
    page = mpi_tree.prefix / "share/man/man1/pentad-mpi.1"
    assert run("mandoc", "-Tlint", "-Wwarning", page) == ""


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_the_example_builds_with_pkg_config(mpi_tree, tmp_path, static):
    flags = mpi_tree.run("pkg-config", "--cflags", "--libs", *["--static"] * static, "pentad-mpi")
    flags = re.sub(r"-l(pentad\w*)", r"-l:lib\1.a", flags) if static else flags
    source, program = mpi_tree.prefix / "share/doc/pentad/examples/mpi.c", tmp_path / "example"
    strict = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run("mpicc", *strict, source, *flags.split(), "-o", program)
    assert any("pentad" in name for name in libraries_needed(program)) != static
    assert re.fullmatch(VERIFIED, mpirun(mpi_tree, 3, program))


def configure(tree, folder, request, body="", language="C"):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(user {language})
        find_package(pentad REQUIRED {request} NO_DEFAULT_PATH PATHS "{tree.prefix}")
        {body}
    """)
    command = ["cmake", "-S", folder, "-B", folder / "build"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_example_builds_with_find_package(mpi_tree, tmp_path):
    body = f"""
        foreach(library mpi mpi_static)
          add_executable(with_${{library}} "{ROOT}/examples/mpi.c")
          target_link_libraries(with_${{library}} PRIVATE pentad::${{library}})
        endforeach()
    """
    done = configure(mpi_tree, tmp_path, "COMPONENTS mpi", body)
    assert done.returncode == 0, done.stderr
    run("cmake", "--build", tmp_path / "build")
    for name, is_shared in [("with_mpi", True), ("with_mpi_static", False)]:
        program = tmp_path / "build" / name
        assert any("pentad" in name for name in libraries_needed(program)) == is_shared
        assert re.fullmatch(VERIFIED, mpirun(mpi_tree, 3, program))


def test_a_project_without_c_finds_it_too(mpi_tree, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <pentad/mpi.h>\n"
        "int main() { return pentad_mpi_context_create(MPI_COMM_WORLD, 0, 0) == PENTAD_OK; }"
    )
    body = "add_executable(main main.cpp)\ntarget_link_libraries(main PRIVATE pentad::mpi)"
    done = configure(mpi_tree, tmp_path, "COMPONENTS mpi", body, language="CXX")
    assert done.returncode == 0, done.stderr
    run("cmake", "--build", tmp_path / "build")
    mpi_tree.run(tmp_path / "build/main")


def test_find_package_looks_for_mpi_only_on_request(tree, tmp_path):
    body = 'if(TARGET pentad::mpi)\nmessage(FATAL_ERROR "unasked")\nendif()'
    assert configure(tree, tmp_path, "", body).returncode == 0
    assert "MPI_" not in (tmp_path / "build/CMakeCache.txt").read_text()


def test_find_package_says_when_a_tree_lacks_the_component(tree, tmp_path):
    shutil.copytree(tree.prefix, tmp_path / "bare", ignore=shutil.ignore_patterns("*[-_]mpi*"))
    bare = Tree(tmp_path / "bare")
    assert "without libpentad_mpi" in configure(bare, tmp_path, "COMPONENTS mpi").stderr
    body = 'if(pentad_mpi_FOUND)\nmessage(FATAL_ERROR "found")\nendif()'
    assert configure(bare, tmp_path, "OPTIONAL_COMPONENTS mpi", body).returncode == 0


NO_MPI = "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON"


def configure_pentad(build, *flags):
    command = ["cmake", "-S", ROOT, "-B", build, "-DPENTAD_CUDA=OFF", "-DPENTAD_CLI=OFF", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("flag", ["-DPENTAD_MPI=OFF", NO_MPI], ids=["off", "absent"])
def test_a_build_without_mpi_compiles_none_of_it_and_counts_its_tests_as_skipped(tmp_path, flag):
    done = configure_pentad(tmp_path, flag)
    assert done.returncode == 0, done.stderr
    assert ("for lack of MPI" in done.stdout) == (flag == NO_MPI)
    for unit in json.loads((tmp_path / "compile_commands.json").read_text()):
        with open(unit["file"]) as source:
            assert "mpi.h>" not in source.read()
    runner = runpy.run_path(ROOT / "scripts/run_tests.py")
    assert +runner["run_ctest"](tmp_path, "mpi", 1, tmp_path / "report.xml") == {"skipped": 2}


def test_a_build_that_insists_on_mpi_says_what_to_install(tmp_path):
    done = configure_pentad(tmp_path, NO_MPI, "-DPENTAD_MPI=ON")
    assert done.returncode != 0
    assert "libopenmpi-dev" in done.stderr
