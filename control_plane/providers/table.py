"""The manual's table of platforms. `python -m control_plane.providers.table PAGE` rewrites it."""

import re
import sys
from pathlib import Path

from adapters.capabilities import Basis, Cell, Features
from adapters.registry import ADAPTERS

_MARKS: dict[Basis, str] = {"sdk": " (S)", "documented": " (D)", "unverified": " (U)", "ours": ""}
_GENERATED = re.compile(r"(?<=<!-- generated -->\n).*?(?=<!-- /generated -->)", re.DOTALL)
_FIRST_TO_ACT = Features.__struct_fields__.index("whisper")


def with_current_tables(page: str) -> str:
    features = Features.__struct_fields__
    tables = f"{_table(features[:_FIRST_TO_ACT])}\n{_table(features[_FIRST_TO_ACT:])}"
    return _GENERATED.sub(lambda _: tables, page)


def _table(features: tuple[str, ...]) -> str:
    rows = [
        ["Platform", *(name.replace("_", " ").capitalize() for name in features)],
        ["---"] * (len(features) + 1),
    ]
    for name, adapter in ADAPTERS.items():
        cells = [_cell(getattr(adapter.capabilities.features, feature)) for feature in features]
        rows.append([f"[{adapter.capabilities.title}]({name}.md)", *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cell(cell: Cell) -> str:
    return (cell.how or "no") + _MARKS[cell.basis]


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_current_tables(path.read_text()))
