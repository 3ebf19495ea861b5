"""The build under test."""

import os
import subprocess
from pathlib import Path

BUILD = Path(os.environ.get("PENTAD_BUILD", Path(__file__).parents[2] / "build")).resolve()


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)
