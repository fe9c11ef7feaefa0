"""The docs' links lead somewhere, and the index leads to every page."""

import pytest

from support import markdown
from support.paths import ROOT

INDEX = ROOT / "docs/README.md"
DOCS = sorted((ROOT / "docs").rglob("*.md"))


def resolve(page, link):
    """The file and the anchor that a link names."""
    path, _, anchor = link.partition("#")
    return (page.parent / path).resolve() if path else page, anchor


def is_broken(page, link):
    target, anchor = resolve(page, link)
    return not target.exists() or (anchor != "" and markdown.anchors(target).count(anchor) != 1)


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_each_link_names_a_file_and_one_of_its_headings(page):
    local = [link for link in markdown.links(page) if "://" not in link]

    assert [link for link in local if is_broken(page, link)] == []


def test_the_index_lists_every_page():
    listed = {resolve(INDEX, link)[0] for link in markdown.links(INDEX)}

    assert set(DOCS) - listed == {INDEX}
