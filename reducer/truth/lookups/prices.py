"""A price other than the one that a lookup returned."""

import re

from reducer.findings import Finding
from reducer.truth.lookups.scene import Scene, has_content
from reducer.truth.values.comparison import contradiction
from reducer.truth.values.matching import is_amount
from reducer.truth.values.topics import stated_values

_MAY_NAME_MONEY = re.compile(r"[$€£₹¥]|dol|euro|pound|buck|cent|peso|reais|franc|rupee|cost|price|total|fare")
_TURNS_SEEN = 8


def wrong_price(scene: Scene) -> Finding | None:
    if not scene.is_fresh or not _MAY_NAME_MONEY.search(scene.words) or not has_content(scene.lookups[0]):
        return None
    amounts = [value for value in scene.stated if value.kind == "amount"]
    if not amounts:
        return None
    lookup, *others = scene.sources
    mismatch = contradiction(amounts, lookup, others)
    if mismatch is None or _said_before(scene):
        return None
    return scene.finding("wrong_price", "wrong_value", lookup.run, mismatch.actual)


def _said_before(scene: Scene) -> bool:
    """The caller's budget, or a fee from the agent's instructions, is not a reading of this result."""
    return any(
        is_amount(value, number)
        for turn in scene.earlier_turns[:_TURNS_SEEN]
        for earlier in stated_values(turn.text, turn.language)
        if earlier.kind == "amount"
        for number in earlier.numbers
        for value in scene.stated
        if value.kind == "amount"
    )
