"""Each checker lets additions pass and names every kind of break."""

from typing import Annotated, Literal

import pytest
import typer
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, create_model

from tests.compatibility import answers, client_names, commands, openapi

SHORT, LONG = (Annotated[str, Field(max_length=most)] for most in (5, 9))


class Tree(BaseModel):
    children: list["Tree"]


def model(**fields):
    return create_model("Thing", **fields)


def document(takes=int, gives=int, *, path="/things/{id}", **options):
    def endpoint(body: model(field=takes)) -> model(field=gives): ...

    return described(endpoint, path, **options)


def described(endpoint, path="/things", **options):
    app = FastAPI()
    app.post(path, **options)(endpoint)
    return app.openapi()


@pytest.mark.parametrize(
    ("side", "old", "new", "expected"),
    [
        ("takes", int, float | None, None),
        ("takes", SHORT, LONG, None),
        ("takes", Literal["a"], Literal["a", "b"], None),
        ("takes", Literal["a", "b"], str, None),
        ("takes", model(a=int), model(a=(int, 0), b=(int, 0)), None),
        ("takes", Tree, Tree, None),
        ("takes", float, int, "body.field no longer takes number"),
        ("takes", int | None, int, "body.field no longer takes null"),
        ("takes", LONG, SHORT, "body.field now has maxLength 5"),
        ("takes", list[str], list[SHORT], "body.field[] now has maxLength 5"),
        ("takes", int, Annotated[int, Field(ge=1)], "body.field now has minimum 1.0"),
        ("takes", Literal["a", "b"], Literal["a"], "body.field has lost the value 'b'"),
        ("takes", str, Literal["a"], "body.field now takes only ['a']"),
        ("takes", model(a=(int, 0)), model(a=int), "body.field.a is now required"),
        ("takes", model(a=int), model(a=int, b=int), "body.field.b is now required"),
        ("takes", dict[str, model(a=int)], dict[str, model()], "body.field.*.a is gone"),
        (
            "takes",
            model(),
            model(__config__=ConfigDict(extra="forbid")),
            "body.field now refuses other fields",
        ),
        ("gives", int | None, int, None),
        ("gives", Literal["a"], Literal["a", "b"], None),
        ("gives", model(a=int), create_model("Renamed", a=int, b=int), None),
        ("gives", int, int | None, "reply.field may now be null"),
        ("gives", int, float, "reply.field may now be number"),
        ("gives", tuple[int, int], tuple[int, str], "reply.field[1] may now be string"),
        ("gives", Literal["a", "b"], Literal["a"], "reply.field has lost the value 'b'"),
        ("gives", list[model(a=int)] | None, list[model(b=int)] | None, "reply.field[].a is gone"),
        (
            "gives",
            model(a=int),
            model(a=(int, Field(default_factory=int))),
            "reply.field.a may now be missing",
        ),
    ],
)
def test_a_change_of_schema(side, old, new, expected):
    found = list(openapi.breaks(document(**{side: old}), document(**{side: new})))

    assert found == ([f"POST /things/{{id}} {expected}"] if expected else [])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"path": "/things/{thing_id}"}, None),
        ({"path": "/items/{id}"}, "is gone"),
        ({"status_code": 201}, "no longer answers 200"),
        ({"dependencies": [Depends(HTTPBearer())]}, "asks for other credentials"),
    ],
)
def test_a_change_of_route(change, expected):
    found = list(openapi.breaks(document(), document(**change)))

    assert found == ([f"POST /things/{{id}} {expected}"] if expected else [])


def test_changes_of_parameters():
    def old(gone: int = 0, needed: int = 0, narrow: str = ""): ...
    def new(needed: int, fresh: int, narrow: int = 0, extra: int = 0): ...

    assert [
        each.removeprefix("POST /things query ") for each in openapi.breaks(*map(described, (old, new)))
    ] == [
        "gone is gone",
        "narrow no longer takes string",
        "needed is now required",
        "fresh is now required",
    ]


def test_changes_of_commands():
    def line(**functions):
        app = typer.Typer(add_completion=False)
        for name, function in functions.items():
            app.command(name)(function)
        return commands.describe(app)

    def old(file: str, port: int = 1, name: str = "", form: Literal["a", "b"] = "a", quiet: bool = False): ...
    def more(
        path: str, second: str = typer.Argument(""), *, port: int = 1, name: str = "", colour: int = 0
    ): ...
    def less(file: str, port: int = 1, name: str = ""): ...
    def new(file: str, other: str, port: int = 2, name: int = "", form: Literal["a"] = "a"): ...

    assert not list(commands.breaks(line(a=less, b=old), line(a=more, b=old, c=new)))
    found = list(commands.breaks(line(a=old, b=old), line(a=new, c=old)))
    assert [each.split()[1:4] for each in found] == [
        ["a", "--port", "had"],
        ["a", "--name", "took"],
        ["a", "--form", "no"],
        ["a", "--quiet", "is"],
        ["a", "--no-quiet", "is"],
        ["a", "argument", "2"],
        ["b", "is", "gone"],
    ]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("def f(self, a, b=1, c=2, d=0, *, e=0, **more): ...\n    def g(self): ...", None),
        ("def _f(self): ...", "p.C.f is gone"),
        ("async def f(self, a, b=1, *, c=2, **more): ...", "p.C.f was function, and is async function"),
        ("def f(self, a, b=1, **more): ...", "p.C.f: c is gone"),
        ("def f(self, a, b=1, *, c=2): ...", "p.C.f: *more is gone"),
        ("def f(self, a, *, b=1, c=2, **more): ...", "p.C.f: b cannot be passed as it was"),
        ("def f(self, a, z=0, b=1, *, c=2, **more): ...", "p.C.f: b cannot be passed as it was"),
        ("def f(self, a, b, *, c=2, **more): ...", "p.C.f: b had the default 1, and has none"),
        ("def f(self, a, b=1, *, c=2, d, **more): ...", "p.C.f: d is now required"),
    ],
)
def test_a_change_to_the_client(tmp_path, new, expected):
    def names(method):
        (tmp_path / "p.py").write_text(f"class C:\n    {method}\n")
        return client_names.describe("p", tmp_path)

    found = list(client_names.breaks(names("def f(self, a, b=1, *, c=2, **more): ..."), names(new)))

    assert found == ([expected] if expected else [])


def test_an_answer_may_only_gain_fields():
    old = {"a": [{"b": 1}], "c": True}

    assert not list(answers.losses(old, {"a": [{"b": 1.0, "new": 2}], "c": True, "d": None}))
    assert list(answers.losses(old, {"a": [{"b": 2}, {}], "c": 1})) == [
        ".a had 1 items, and has 2",
        ".a[0].b was 1, and is 2",
        ".c was True, and is 1",
    ]
    assert list(answers.losses(old, {"a": [{}], "c": True})) == [".a[0].b is gone"]
