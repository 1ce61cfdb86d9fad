"""What the turns before a turn say about it."""

import re
from collections.abc import Sequence

from reducer.config import DetailKind
from reducer.events import Role
from reducer.redaction.cues import GO_ON
from reducer.redaction.personal.passage import Context, Passage

_GIVEN = re.compile(r"[^.?\0]{0,40}\0")
_TURNS_READ = 6
# After a mask, more words than this say that the detail was whole. Its full stop is one of them.
_LONGEST_TRAIL = 2
_LONGEST_ASIDE = 5
_LONGEST_PROMPTING = 12
_CHARACTERS_READ = 400
_DANGLING = len(" number is, um")


def context_after(turns: Sequence[tuple[Role, str]], speaker: Role, *, growing: bool = False) -> Context:
    """`turns` are as they were masked. A question stays open across "go on" and the like."""
    asked: set[str] = set()
    answered: set[str] = set()
    read_back: set[str] = set()
    begun: set[DetailKind] = set()
    has_replied = False
    for role, text in reversed(turns[-_TURNS_READ:]):
        passage = Passage(text[-_CHARACTERS_READ:], Context(), lambda key: None)
        words = passage.words
        shown = [word.masks for word in words if word.masks]
        rest = passage.folded.rpartition("\0")[2]
        unfinished = shown[-1:] if len(rest.split()) <= _LONGEST_TRAIL or GO_ON.search(rest) else []
        begun.update(unfinished)
        if role == speaker:
            answered.update(kind for kind in shown if kind not in unfinished)
        labels = {label for label, _, _ in passage.labels}
        if role == speaker:
            # "My number is", and then the number in a turn of its own. The agent's are questions.
            if role == "caller" and "?" not in text:
                ends = passage.labels[-1:]
                asked.update(label for label, _, end in ends if len(passage.folded) - end <= _DANGLING)
            has_replied = has_replied or bool(shown) or len(words) > _LONGEST_ASIDE
            continue
        # Any words could pass for a name, so one is expected only in the caller's first reply.
        labels -= {"other", *(["name"] if has_replied or role == "caller" else [])}
        for label, _, end in passage.labels:
            if label in labels:
                is_given = _GIVEN.match(passage.folded, end) is not None
                (read_back if is_given else asked).add(label)
        is_prompting = len(words) <= _LONGEST_PROMPTING and GO_ON.search(passage.folded)
        is_aside = len(words) <= _LONGEST_ASIDE and "?" not in text
        if labels or not (is_aside or is_prompting):
            break
    if "address" in asked:
        asked.add("postcode")
    return Context(frozenset(asked - answered - {"other"}), frozenset(begun), frozenset(read_back), growing)
