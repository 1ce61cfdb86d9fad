"""A suite as YAML that reads back the same."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from adapters.plain_text import one_line

_WIDTH = 110


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Our reader takes 1e5 for a number, and PyYAML would leave it bare.
        style = '"' if text.lstrip("-")[:1].isdigit() else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def suite_as_yaml(suite: dict[str, Any], notes: Sequence[str]) -> str:
    comments = [f"# {line}\n" for note in notes for line in textwrap.wrap(one_line(note), _WIDTH - 2)]
    # Marks that would act on a terminal are written as escapes.
    is_plain = json.dumps(suite, ensure_ascii=False).isprintable()
    return "".join(comments) + yaml.dump(
        suite, Dumper=_Dumper, sort_keys=False, allow_unicode=is_plain, width=_WIDTH
    )
