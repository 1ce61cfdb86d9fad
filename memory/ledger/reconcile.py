"""From proposals to entries. Quotes and values are cut from the transcript, never from the reply."""

import re
from collections.abc import Sequence

from memory.ledger.cues import corrects, denies, instructs
from memory.ledger.distiller import Batch, Line, Proposal
from memory.ledger.words import Span, locate, words
from reducer.ledger import MOST_ENTRIES, Distillation, Entry, Ledger, Rejection
from reducer.redaction.runs import find_runs, fold

LONGEST_QUOTE = 300

_MOST_PROPOSALS = 60
_TOPIC_WORDS = 4
_TOPIC_CHARACTERS = 40
_LEAD_IN_CHARACTERS = 60
_CLAUSE_BREAK = re.compile(r"[.,;:!?\n]\s|\b(?:but|pero|mais|aber|sondern)\s", re.IGNORECASE)
_SIGNS_BEFORE, _SIGNS_AFTER = "$€£+#", "%€"


class _Rejected(Exception):
    pass


def reconcile(ledger: Ledger, batch: Batch, proposals: Sequence[Proposal], through_seq: int) -> Distillation:
    known = len(ledger.entries)
    rejected: list[Rejection] = []
    doubted_turns = {proposal.turn for proposal in proposals[_MOST_PROPOSALS:]}
    doubted_lines: set[Line] = set()
    for proposal in sorted(proposals[:_MOST_PROPOSALS], key=lambda proposal: proposal.turn):
        try:
            entry = _entry(ledger, batch, proposal)
        except _Rejected as reason:
            cited = proposal.turn if 0 < proposal.turn <= batch.lines[-1].turn else 0
            rejected.append(Rejection(cited, _topic(proposal), str(reason)))
            doubted_turns.add(cited)
            doubted_lines.update(line for line in batch.lines if locate(proposal.quote, line.text))
        else:
            if not _is_known(ledger, entry):
                ledger = ledger.after(Distillation(entries=(entry,)))
    return Distillation(
        through_seq=through_seq,
        entries=ledger.entries[known:],
        read=tuple(line.digest for line in batch.lines),
        doubted=tuple(
            line.digest for line in batch.lines if line.turn in doubted_turns or line in doubted_lines
        ),
        rejected=tuple(rejected),
        is_behind=not batch.is_last,
    )


def _entry(ledger: Ledger, batch: Batch, proposal: Proposal) -> Entry:
    line, span = _source(batch, proposal)
    quote = _cut(line.text, span)
    if len(quote) > LONGEST_QUOTE:
        raise _Rejected("quote_too_long")
    value_span = locate(proposal.value, quote) or _spoken_number(proposal.value, quote)
    if value_span is None:
        raise _Rejected("value_not_in_quote")
    if line.role == "caller" and instructs(quote):
        raise _Rejected("instruction")
    if len(ledger.entries) >= MOST_ENTRIES:
        raise _Rejected("ledger_full")
    replaced = _replaced(ledger, proposal, line)
    return Entry(
        id=len(ledger.entries) + 1,
        kind=proposal.kind,
        topic=_topic(proposal),
        value=_cut(quote, value_span),
        quote=quote,
        turn=line.turn,
        turn_id=line.turn_id,
        language=line.language,
        critical=proposal.critical or (replaced is not None and replaced.critical),
        supersedes=replaced.id if replaced else None,
    )


def _source(batch: Batch, proposal: Proposal) -> tuple[Line, Span]:
    speaker = "agent" if proposal.kind == "commitment" else "caller"
    cited = [line for line in batch.lines if line.turn == proposal.turn]
    found = [(line, span) for line in cited if (span := locate(proposal.quote, line.text))]
    for line, span in found:
        if line.role == speaker:
            return line, span
    raise _Rejected("wrong_speaker" if found else "quote_not_in_turn")


def _cut(text: str, span: Span) -> str:
    """The span, and the start of its clause if that denies it: "not allergic" must not become "allergic"."""
    start, end = span
    lead_in = _CLAUSE_BREAK.split(text[max(0, start - _LEAD_IN_CHARACTERS) : start])[-1]
    if len(lead_in) == _LEAD_IN_CHARACTERS < start:
        lead_in = lead_in.partition(" ")[2]
    if denies(lead_in):
        start -= len(lead_in)
    elif start and text[start - 1] in _SIGNS_BEFORE:
        start -= 1
    return text[start : end + (end < len(text) and text[end] in _SIGNS_AFTER)].strip()


def _spoken_number(value: str, quote: str) -> Span | None:
    digits = "".join(words(value))
    for run in find_runs(fold(quote)) if digits.isdecimal() else ():
        if run.digits == digits:
            return run.start, run.end
    return None


def _topic(proposal: Proposal) -> str:
    """The one part that is the model's own writing, so it is held to a few plain words."""
    letters = [word for word in words(proposal.topic[:200]) if word.isalpha() and len(word) > 1]
    topic = " ".join(letters[:_TOPIC_WORDS])[:_TOPIC_CHARACTERS]
    return topic if topic and not instructs(topic) else proposal.kind


def _replaced(ledger: Ledger, proposal: Proposal, line: Line) -> Entry | None:
    """A safety fact goes only if the caller can be heard correcting it. Otherwise both stand."""
    earlier = [
        entry
        for entry in ledger.standing
        if entry.turn <= line.turn and (entry.kind == "commitment") == (proposal.kind == "commitment")
    ]
    if proposal.replaces is not None:
        named = next((entry for entry in earlier if entry.id == proposal.replaces), None)
        may_go = named and (not named.critical or corrects(line.text) or denies(proposal.quote))
        return named if may_go else None
    # Within one batch the model has no id to name.
    alike = [entry for entry in earlier if entry.topic == _topic(proposal) and entry.turn < line.turn]
    is_plain = len(alike) == 1 and proposal.kind == "identity" and corrects(line.text)
    return alike[0] if is_plain else None


def _is_known(ledger: Ledger, entry: Entry) -> bool:
    """A turn that is read again must not bring back what has since been corrected."""
    standing = {each.id for each in ledger.standing}
    value = words(entry.value)
    return any(
        other.topic == entry.topic
        and (other.id in standing or other.turn == entry.turn)
        and (other.kind == "commitment") == (entry.kind == "commitment")
        and words(other.value) == value
        and (other.id != entry.supersedes or words(other.quote) == words(entry.quote))
        for other in ledger.entries
    )
