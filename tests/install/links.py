"""Follows the links among pages of Markdown."""

import re
from collections import Counter


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    titles = (re.sub(r"\]\(.*?\)", "", title).lower() for title in titles)
    names = Counter(re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles)
    return {f"{name}-{k}" if k else name for name, count in names.items() for k in range(count)}


def dead_links(folder):
    """Those of the pages in the folder and its docs/, but for links to the web."""
    pages = [*folder.glob("*.md"), *folder.glob("docs/*.md")]
    assert pages
    dead = []
    for page in pages:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.name}: {link}")
    return dead
