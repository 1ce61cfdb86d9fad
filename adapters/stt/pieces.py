"""Speech that comes in pieces, added to a turn that is stored with its card numbers masked."""

from reducer.redaction.cues import CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK
from reducer.redaction.runs import find_runs, fold

_MASKS = (CARD_MASK, CODE_MASK, DOUBT_MASK, PIECE_MASK)
_BETWEEN_DIGITS = " ,.-"


def continued(so_far: str, piece: str) -> str:
    """Digits that go on from a masked number join its mask: alone, they would not look like a card."""
    if so_far.rstrip(_BETWEEN_DIGITS).endswith(_MASKS):
        runs = find_runs(fold(piece))
        if runs and not piece[: runs[0].start].strip(_BETWEEN_DIGITS):
            return so_far.rstrip(_BETWEEN_DIGITS) + piece[runs[0].end :]
    return so_far + piece
