"""The headings, links and code blocks of a Markdown page."""

import re
from dataclasses import dataclass

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


@dataclass
class Block:
    language: str
    text: str


def blocks(path):
    return [Block(*found) for found in _BLOCK.findall(path.read_text())]


def links(path):
    """The targets of the page's links and images."""
    return re.findall(r"\]\(([^)\s]+)\)", _prose(path))


def anchors(path):
    """The page's headings, as GitHub spells them in links."""
    headings = re.findall(r"^#+ (.*)", _prose(path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def _prose(path):
    return _BLOCK.sub("", path.read_text())
