"""Which later sentences may overrule an earlier one. A wrong link costs a few tokens, so doubt makes one."""

from bisect import bisect_right

import numpy as np

from memory.fading.ranking import Ranking

# Logits of the detector. A faint sign of a correction is enough where the two sentences are plainly alike.
_FAINT = -2.0
_LIKE = 0.35
_MUCH_LIKE = 0.6
_NEXT_TURNS = 4
_MOST_CANDIDATES = 100


class Corrections:
    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        strength = np.maximum(ranking.correction - _FAINT, ranking.fact)
        rows = np.flatnonzero(strength > 0)
        rows = np.sort(rows[np.argsort(-strength[rows], kind="stable")[:_MOST_CANDIDATES]])
        self._rows: list[int] = rows.tolist()
        self._vectors = ranking.vectors[rows]
        places, signs = ranking.positions[rows].tolist(), ranking.correction[rows].tolist()
        self._candidates = list(
            zip(self._rows, places, signs, map(ranking.rare_terms, self._rows), strict=True)
        )
        self._direct: dict[int, set[int]] = {}

    def of(self, row: int) -> list[int]:
        """The corrections of a sentence, and theirs in turn."""
        found: set[int] = set()
        pending = [row]
        while pending:
            current = pending.pop()
            if current not in self._direct:
                self._direct[current] = self._find(current)
            pending += self._direct[current] - found
            found |= self._direct[current]
        return sorted(found)

    def _find(self, row: int) -> set[int]:
        """The likeliest correction and the last one. All of them could crowd the fact itself out."""
        ranking = self._ranking
        position, own = int(ranking.positions[row]), ranking.rare_terms(row)
        first = bisect_right(self._rows, row)
        candidates = self._candidates[first:]
        likeness = [0.0] * len(candidates)
        if ranking.space is not None and candidates:
            likeness = ranking.space.likeness(self._vectors[first:], ranking.vectors[row]).tolist()
        is_fact, is_critical = bool(ranking.fact[row] > 0), bool(ranking.critical[row] > 0)
        shown = ranking.index.sentences[row].shown
        links: dict[int, float] = {}
        for (later, place, sign, terms), like in zip(candidates, likeness, strict=True):
            shared = 0 if own.isdisjoint(terms) else len(own & terms)
            if sign <= 0 and like <= _LIKE and not shared:
                continue
            if place == position and ranking.index.sentences[later].shown == shown:
                continue
            is_near = place - position <= _NEXT_TURNS
            if sign > 0:
                is_link = (
                    shared or like > _LIKE or is_near or (is_critical and ranking.critical[later] > _FAINT)
                )
            elif sign > _FAINT:
                is_link = shared > 1 or like > _MUCH_LIKE or (is_fact and (shared or like > _LIKE))
            else:
                is_link = is_fact and (shared > 1 or like > _MUCH_LIKE)
            if is_link:
                links[later] = max(sign, _FAINT) + shared + 4 * like + is_near
        found = {max(links, key=links.__getitem__), max(links)} if links else set()
        return found | self._of_what_it_repeats(row, position, own)

    def _of_what_it_repeats(self, row: int, position: int, own: set[int]) -> set[int]:
        """An agent's "Got it, 4471" goes stale with the caller's sentence."""
        index = self._ranking.index
        if index.sentences[row].speaker == "caller" or not position:
            return set()
        return {
            later
            for said in range(index.starts[position - 1], index.starts[position])
            if index.sentences[said].speaker == "caller" and own & self._ranking.rare_terms(said)
            for later in self._find(said)
            if later > row
        }
