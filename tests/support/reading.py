"""What a part of a page says, without a browser."""

import re
from html import unescape


def part(html, element_id):
    """The markup of the element with this id."""
    start = re.search(rf'<(\w+)[^>]* id="{re.escape(element_id)}"', html)
    assert start, f"no element has the id {element_id}"
    depth = 0
    for tag in re.finditer(rf"<(/?){start[1]}\b", html[start.start() :]):
        depth += -1 if tag[1] else 1
        if not depth:
            return html[start.start() : start.start() + tag.start()]
    raise AssertionError(f"{element_id} is not closed")


def words_of(markup):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def words(html, element_id="main"):
    return words_of(part(html, element_id))


def links(html, element_id="main"):
    return [unescape(each) for each in re.findall(r'href="([^"]+)"', part(html, element_id))]
