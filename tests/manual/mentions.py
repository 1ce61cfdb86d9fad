"""The commands and routes that a page names, in its blocks and between backticks."""

import re
import shlex

from tests.manual.pages import blocks, spans

_METHOD = "GET|POST|PUT|PATCH|DELETE|WS"
_ROUTE = re.compile(rf"((?:(?:{_METHOD})`, `)*(?:{_METHOD})) (/[\w/{{}}.$<>+-]*)")
_OPERATOR = re.compile(r"[();<>|&]+")


def shell_commands(script):
    """The words of each simple command, without the variables that are set for it."""
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    found = [[]]
    for word in lexer:
        if _OPERATOR.fullmatch(word.replace("\n", ";")):
            found.append([])
        elif found[-1] or not re.match(r"\w+=", word):
            found[-1].append(word)
    return [words for words in found if words]


def commands_on(page):
    scripts = [re.sub(r"(?m)(^|\s)# .*", "", block.content) for block in blocks(page) if block.info == "sh"]
    scripts += [span for span in spans(page) if re.search(r"\b(sidecar|python|pytest) ", span)]
    return [words for script in scripts for words in shell_commands(script)]


def routes_in(text):
    """Pairs of a method and a path. `GET`, `PUT /a` names two."""
    return {
        (method, path.rstrip("."))
        for methods, path in _ROUTE.findall(text)
        for method in methods.split("`, `")
    }


def fits(named, path):
    """Whether a path as a page writes it, whole or only its end, is this route's."""
    ours, theirs = path.strip("/").split("/"), named.strip("/").split("/")
    if theirs[0] != "v1":
        ours = ours[-len(theirs) :]
    return len(ours) == len(theirs) and all(
        part == word or part.startswith("{") for part, word in zip(ours, theirs, strict=True)
    )
