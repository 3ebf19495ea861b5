"""The pentad command, which some tests compare the package with."""

import os
import shutil
import subprocess
import sys

import pytest


def command(*arguments):
    folders = [os.environ.get("PENTAD_BUILD", ""), os.path.dirname(sys.executable)]
    program = shutil.which("pentad", path=os.pathsep.join(folders))
    if not program:
        pytest.skip("the command was not built")
    return subprocess.check_output([program, *arguments], text=True)
