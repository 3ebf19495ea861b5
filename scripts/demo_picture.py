"""Lays the figures of the demo's page out as one PNG. Needs rsvg-convert and Pillow."""

import argparse
import io
import re
import subprocess
from pathlib import Path

from PIL import Image

WIDTH = 2000
FIRST_ROW = 3


def render(figure: str, height: int) -> Image.Image:
    command = ["rsvg-convert", "--height", str(height)]
    return Image.open(io.BytesIO(subprocess.check_output(command, input=figure.encode())))


def render_row(figures: list[str]) -> list[Image.Image]:
    """At the one height that fills the width."""
    aspects = sum(image.width / image.height for image in (render(f, 500) for f in figures))
    return [render(figure, int(WIDTH / aspects)) for figure in figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()

    figures = re.findall(r"</h2>\n(<svg.*?</svg>)\s*<p>", args.page.read_text(), re.DOTALL)
    rows = [render_row(figures[:FIRST_ROW]), render_row(figures[FIRST_ROW:])]
    sheet = Image.new("RGB", (WIDTH, sum(row[0].height for row in rows)), "white")
    top = 0
    for row in rows:
        left = 0
        for image in row:
            sheet.paste(image, (left, top))
            left += image.width
        top += row[0].height
    sheet.save(args.picture, optimize=True)


if __name__ == "__main__":
    main()
