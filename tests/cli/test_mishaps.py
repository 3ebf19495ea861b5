"""Every writer meets a full disk, a closed pipe, a read-only folder and a signal."""

import ctypes
import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess

import pytest
from conftest import Command
from resources import IS_SANITIZED, hear_signals, too_large_to_sanitize
from small_runs import RUNS, Bench, error_lines

libc = ctypes.CDLL(None, use_errno=True)

once_is_enough = pytest.mark.skipif(IS_SANITIZED, reason="a failed write takes the same paths")


def writers(name, *outputs):
    """Each output alone, so that no other's failure hides its own."""
    return {f"{name}-{output}": RUNS[name]._replace(outputs=output) for output in outputs}


WRITERS = {
    **writers("beamform-simulate", "a.npy", "a.uff"),
    **writers("beamform-image", "a.uff", "a.png", "a.svg", "a.gif"),
    **writers("nbody-make", "a.hdf5", "a.tipsy", "a.csv"),
    **writers("nbody-run", "film=a.npy", "film=a.gif"),
    "nbody-run-a.hdf5": RUNS["nbody-run"]._replace(outputs="a.hdf5 film=a.npy"),
    **writers("laplace-solve", "a.tif", "a.vti", "a.npy"),
    **writers("qtm-index", "a.csv", "a.geojson"),
    **writers("qtm-cover", "a.geojson"),
    **{name: RUNS[name] for name in ("nbody-series", "nbody-resume", "reduce-var", "reduce-merge")},
}


@pytest.fixture(params=WRITERS)
def bench(request, tmp_path):
    return Bench(tmp_path, WRITERS[request.param])


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def check_refusal(bench, done, cause):
    said = error_lines(done.stderr)
    assert (done.returncode, len(said)) == (1, 1), done.stderr
    assert re.search(cause, said[0])
    assert not bench.harmed(bench.reset())


def test_a_write_that_fails_anywhere_harms_no_file(bench):
    size = max(len(data) for name, data in bench.whole.items() if data != bench.before.get(name))
    for limit in (0, size // 2, size - 1):
        done = Command(bench.folder).run(*bench.arguments, preexec_fn=limit_files(limit))
        check_refusal(bench, done, "File too large")


@once_is_enough
def test_a_full_disk_harms_no_file(bench, tmp_path_factory):
    """Unlike a limit on size, it lets a file be extended, and fails only when a hole is filled."""
    if not shutil.which("unshare"):
        pytest.skip("unshare is not installed")
    disk, left = tmp_path_factory.mktemp("disk"), tmp_path_factory.mktemp("left")
    script = (
        'disk=$1 left=$2 && shift 2 && mount -t tmpfs -o size=1m none "$disk" || exit 77; '
        'cp ./* "$disk" && cd "$disk" && head -c "$ROOM" /dev/zero >room; '
        "cat /dev/zero >filler 2>/dev/null; rm room; "
        '"$@"; status=$?; rm filler; cp -r . "$left"; exit $status'
    )
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    line = [*private, "sh", "-c", script, "sh", disk, left, Command.program, *bench.arguments]
    for pages in range(3):
        room = {**os.environ, "ROOM": str(pages * resource.getpagesize())}
        done = subprocess.run(
            line, cwd=bench.folder, env=room, capture_output=True, text=True, check=False
        )
        if done.returncode == 77 or done.stderr.startswith("unshare:"):
            pytest.skip("this system lets no test mount a file system of its own")
        bench.lay_out({path.name: path.read_bytes() for path in left.iterdir()})
        for path in left.iterdir():
            path.unlink()
        if pages > 0 and done.returncode == 0:
            assert bench.reset() == bench.whole
            break
        check_refusal(bench, done, r"No space left|the disk has \S+ kB free")


@once_is_enough
def test_a_read_only_folder_is_refused_and_left_alone(bench):
    def lose_the_right_to_write_anywhere():
        pr_capbset_drop, cap_dac_override = 24, 1
        libc.prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)

    bench.folder.chmod(0o555)
    if (
        subprocess.call(["test", "-w", bench.folder], preexec_fn=lose_the_right_to_write_anywhere)
        == 0
    ):
        pytest.skip("this user can write in any folder")
    done = Command(bench.folder).run(*bench.arguments, preexec_fn=lose_the_right_to_write_anywhere)
    bench.folder.chmod(0o755)
    assert bench.contents() == bench.before
    check_refusal(bench, done, "Permission denied")


@once_is_enough
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGSEGV])
def test_a_signal_at_the_first_write_harms_no_file(bench, number):
    def signal_on_write():
        hear_signals()
        in_modify, in_oneshot = 0x2, 0x80000000
        watch = libc.inotify_init()
        libc.inotify_add_watch(watch, b".", ctypes.c_uint32(in_modify | in_oneshot))
        fcntl.fcntl(watch, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(watch, fcntl.F_SETSIG, number)
        fcntl.fcntl(watch, fcntl.F_SETFL, os.O_ASYNC)

    done = Command(bench.folder).run(*bench.arguments, preexec_fn=signal_on_write, close_fds=False)
    assert done.returncode in (-number, 128 + number), done.stderr
    assert not bench.harmed(bench.reset())


@once_is_enough
@pytest.mark.parametrize("listener", ["closed pipe", "ignored closed pipe", "full device"])
@pytest.mark.parametrize("to_standard_output", [[], ["--json"], ["-o", "-"]], ids=str)
@pytest.mark.parametrize("name", ["qtm-index", "nbody-run", "reduce-dotu"])
def test_a_lost_standard_output_harms_no_file(tmp_path, name, to_standard_output, listener):
    bench = Bench(tmp_path, RUNS[name])
    if listener == "full device":
        out = os.open("/dev/full", os.O_WRONLY)
    else:
        reader, out = os.pipe()
        os.close(reader)
    done = subprocess.run(
        [Command.program, *bench.arguments, *to_standard_output],
        cwd=tmp_path,
        stdout=out,
        stderr=subprocess.PIPE,
        text=True,
        restore_signals=listener == "closed pipe",
        check=False,
    )
    os.close(out)
    if done.returncode == -signal.SIGPIPE and listener == "closed pipe":
        assert not bench.harmed(bench.reset())
    else:
        check_refusal(bench, done, "No space left" if listener == "full device" else "Broken pipe")


@too_large_to_sanitize
def test_the_page_of_the_demo_is_written_whole_or_not_at_all(pentad):
    page = pentad.folder / "pentad-demo.html"
    page.write_text("old")
    done = pentad.run("demo", "--backend", "reference", preexec_fn=limit_files(9999))
    assert done.returncode == 1
    assert error_lines(done.stderr) == ["pentad: pentad-demo.html: cannot write: File too large"]
    assert (os.listdir(pentad.folder), page.read_text()) == ([page.name], "old")
