"""Distilling turns that are masked. An entry holds the caller's own words or is not made."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from memory.ledger.distiller import Batch, Line, Proposal
from memory.ledger.reconcile import reconcile
from memory.ledger.words import Span, locate
from reducer.ledger import Distillation, Ledger
from reducer.redaction.personal.masks import MASK, carried_over, holds_mask, line_up
from reducer.state import CallState


def as_shown(batch: Batch, seen: CallState) -> Batch:
    """`seen` is the call as a model may see it."""

    def shown(lines: Sequence[Line]) -> list[Line]:
        return [replace(line, text=seen.turns[line.turn_id].text) for line in lines]

    return replace(batch, lines=shown(batch.lines), context=shown(batch.context))


def distillation_of(
    ledger: Ledger, batch: Batch, shown: Batch, proposals: Sequence[Proposal], through_seq: int
) -> Distillation:
    """The ledger never stands in for a masked turn, since the model could not read all of it."""
    pairs = list(zip(batch.lines, shown.lines, strict=True))
    restored = (_restored(proposal, pairs) for proposal in proposals)
    distillation = reconcile(ledger, batch, [each for each in restored if each is not None], through_seq)
    masked = [
        line.digest
        for line, seen in pairs
        if holds_mask(seen.text) and line.digest not in distillation.doubted
    ]
    return msgspec.structs.replace(distillation, doubted=(*distillation.doubted, *masked))


def _restored(proposal: Proposal, pairs: list[tuple[Line, Line]]) -> Proposal | None:
    """With the words that its masks hid. None where the log does not have them either."""
    for line, seen in pairs:
        if line.turn != proposal.turn or not holds_mask(seen.text):
            continue
        if (quote := locate(proposal.quote, seen.text)) is None:
            continue
        value = locate(proposal.value, seen.text[slice(*quote)])
        whole_quote = _original(quote, line, seen)
        if value is None or whole_quote is None:
            return None
        whole_value = _original((quote[0] + value[0], quote[0] + value[1]), line, seen)
        return proposal.model_copy(update={"quote": whole_quote, "value": whole_value})
    return proposal


def _original(span: Span, line: Line, seen: Line) -> str | None:
    if (lined_up := line_up(seen.text, line.text)) is None:
        return None
    start, end = carried_over(span, lined_up)
    touches_mask = any(mask.start() < end and start < mask.end() for mask in MASK.finditer(line.text))
    return None if touches_mask else line.text[start:end]
