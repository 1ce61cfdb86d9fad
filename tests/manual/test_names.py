"""What the manual names exists, and what exists is in the manual."""

import re
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

import pytest

from control_plane.agents.definition import Definition
from inference.models import ROLES
from tests.manual import product
from tests.manual.mentions import commands_on, fits, routes_in
from tests.manual.pages import DOCS, PAGES, ROOT, Example, blocks, every_page, headings, links, spans

VENDORS_ROUTES = {
    "bland.md": {("POST", "/v1/calls")},
    "openai_realtime.md": {("POST", "/v1/realtime/calls")},
    "ultravox.md": {("GET", "/api/calls/{id}/messages")},
}
MADE_BY_THE_READER = re.compile(r"acme")


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings(page)}


def flags_in(words):
    return {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}


def sidecar_commands(page):
    """Each as the words that name a command, and those that follow."""
    for words in commands_on(page):
        if "sidecar" in words[:1] or (words[0] in ("uv", "docker") and "sidecar" in words):
            rest, name = words[words.index("sidecar") + 1 :], ()
            while rest and (*name, rest[0]) in product.commands():
                name, rest = (*name, rest[0]), rest[1:]
            yield name, rest


def scripts(page):
    """Each file that the page runs with Python, and its arguments."""
    for words in commands_on(page):
        if "python" in words and (rest := words[words.index("python") + 1 :]):
            if rest[0] == "-m":
                rest = [rest[1].replace(".", "/") + ".py", *rest[2:]]
            if "/" in rest[0]:
                yield ROOT / rest[0], rest[1:]


def marked_examples():
    for path in Path(__file__).parent.glob("test_*.py"):
        for test in vars(import_module(f"tests.manual.{path.stem}")).values():
            for mark in getattr(test, "pytestmark", ()) if callable(test) else ():
                rows = mark.args[1] if mark.name == "parametrize" else ()
                yield from (each for row in rows if isinstance(row, list | tuple) for each in row)


@every_page
def test_every_block_is_claimed_by_a_test(page):
    examples = [each for each in marked_examples() if isinstance(each, Example) and each.page == page]
    claimed = [each.block for each in examples]
    assert [block.content for block in blocks(page) if block not in claimed or not block.info] == []


@every_page
def test_every_link_leads_somewhere(page):
    for link in links(page):
        if not link.startswith("http"):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    indexes = (ROOT / "README.md", DOCS / "platforms/README.md")
    listed = {index.parent / link.partition("#")[0] for index in indexes for link in links(index)}
    assert set(PAGES) - listed == {ROOT / "README.md"}


@every_page
def test_the_commands_and_flags_exist(page):
    for name, rest in sidecar_commands(page):
        flags, is_group = product.commands()[name]
        assert flags_in(rest) <= flags, (name, rest)
        assert not is_group or not rest or rest[0] in flags, (name, rest)


@every_page
def test_the_scripts_and_their_flags_exist(page):
    for script, arguments in scripts(page):
        source = script.read_text()
        assert [flag for flag in flags_in(arguments) if f'"{flag}"' not in source] == [], script


@every_page
def test_a_flag_that_stands_alone_belongs_to_a_command(page):
    known = {flag for flags, _ in product.commands().values() for flag in flags}
    known |= {flag for words in commands_on(page) for flag in flags_in(words)}
    known |= {flag for script, _ in scripts(page) for flag in re.findall(r'"(--[\w-]+)"', script.read_text())}
    assert {flag for span in spans(page) if span.startswith("--") for flag in flags_in(span.split())} <= known


@every_page
def test_the_files_exist(page):
    folders = "|".join(re.escape(each.name) for each in ROOT.iterdir() if each.is_dir())
    words = [word for span in spans(page) for word in span.split()]
    words += [word for command in commands_on(page) for word in command]
    named = [word for word in words if re.fullmatch(rf"({folders})/[\w/.-]*", word)]
    assert [
        each for each in named if not (ROOT / each).exists() and not MADE_BY_THE_READER.search(each)
    ] == []


def test_every_command_is_documented():
    """A group's command may be named alone, on a page that names the group."""
    documented = set()
    for page in PAGES:
        names = {name for name, _ in sidecar_commands(page)}
        documented |= names | {(name[0], span) for name in names if name for span in spans(page)}
    assert {name for name, (_, is_group) in product.commands().items() if not is_group} <= documented


def test_the_table_of_commands_is_whole():
    listed = {name[:1] for name, _ in sidecar_commands(DOCS / "running.md")}
    assert {name[:1] for name in product.commands() if name} <= listed


@every_page
def test_the_routes_exist(page):
    named = routes_in(page.read_text()) - VENDORS_ROUTES.get(page.name, set())
    unknown = [
        (method, path)
        for method, path in named
        if not any(method == ours and fits(path, route) for ours, route in product.routes())
    ]
    assert unknown == []


def test_the_map_has_every_route():
    def plain(routes):
        return {(method, re.sub(r"{.*?}", "{}", path)) for method, path in routes}

    served = {route for route in product.routes() if not route[1].startswith("/v1/twilio/")}
    assert plain(routes_in((DOCS / "api.md").read_text())) == plain(served)


@every_page
def test_the_settings_exist(page):
    assert set(product.VARIABLE.findall(page.read_text())) <= product.settings()


@pytest.fixture(scope="module")
def configuration():
    """Each setting that the page lists, with the text of its default."""
    listed = []
    for names, default in re.findall(
        r"(?m)^\| (`SIDECAR_.*?) \| (.*?) \|", (DOCS / "configuration.md").read_text()
    ):
        for role in (*ROLES, "talker") if "<ROLE>" in names else ("",):
            listed += [
                (name, default) for name in product.VARIABLE.findall(names.replace("<ROLE>", role.upper()))
            ]
    return listed


def test_every_setting_is_listed_once(configuration):
    assert sorted(name for name, _ in configuration) == sorted(product.settings())


def test_the_defaults_are_true(configuration):
    for name, shown in configuration:
        default = product.defaults().get(name)
        if default in (None, ""):
            assert not re.fullmatch("`[^`]*`", shown), name
        else:
            assert shown == f"`{str(default).lower() if isinstance(default, bool) else default}`", name


def test_every_field_of_an_agent_is_documented():
    schema = Definition.model_json_schema()
    fields = {name for part in (schema, *schema["$defs"].values()) for name in part.get("properties", ())}
    code = [text for page in PAGES for text in (*spans(page), *(block.content for block in blocks(page)))]
    assert fields - set(re.findall(r"\w+", " ".join(code))) == set()
