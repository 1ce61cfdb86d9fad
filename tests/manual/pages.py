"""The manual's pages, and the claim that a test lays on a page's fenced blocks.

@shows("lift.md", example="/objective/lift")     # the one block of that page with these words
def test_lift(reader, example):
    reader.run(example)
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def _tokens(page):
    parsed = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [each for token in parsed for each in (token, *(token.children or ()))]


def blocks(page):
    return [token for token in _tokens(page) if token.type in ("fence", "code_block")]


def spans(page):
    """What stands between backticks."""
    return [token.content for token in _tokens(page) if token.type == "code_inline"]


def links(page):
    return [
        token.attrs.get("href") or token.attrs["src"]
        for token in _tokens(page)
        if token.type in ("link_open", "image")
    ]


def headings(page):
    tokens = _tokens(page)
    return [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]


@dataclass(frozen=True)
class Example:
    """Looked up only when it is used, so that a changed page fails its own test and no other."""

    page: Path
    words: str

    @property
    def block(self):
        found = [block for block in blocks(self.page) if self.words in block.content]
        assert len(found) == 1, f"{len(found)} blocks of {self.page.name} hold {self.words!r}"
        return found[0]

    @property
    def text(self):
        return self.block.content

    @property
    def json(self):
        return json.loads(self.text)

    def replacing(self, replacements):
        text = self.text
        for old, new in replacements.items():
            assert old in text, f"{self.page.name} no longer has {old!r}"
            text = text.replace(old, str(new))
        return text


def example(page, words):
    return Example(ROOT / page if (ROOT / page) in PAGES else DOCS / page, words)


def shows(page, **words):
    """Passes the test each of these blocks, under its keyword."""
    examples = [example(page, each) for each in words.values()]
    return pytest.mark.parametrize(list(words), [examples], ids=[page])


def shown_on(*pages, words):
    """Runs the test on each page's block with these words, as `example`."""
    return pytest.mark.parametrize(["example"], [[example(page, words)] for page in pages], ids=pages)


def assert_shaped_like(shown, real):
    """The same fields at every level, with values of the same types. A list is judged by its first item."""
    if isinstance(shown, dict):
        assert shown.keys() == real.keys()
        for name in shown:
            assert_shaped_like(shown[name], real[name])
    elif isinstance(shown, list) and shown:
        assert_shaped_like(shown[0], real[0])
    elif None not in (shown, real):
        assert type(shown) is type(real), (shown, real)
