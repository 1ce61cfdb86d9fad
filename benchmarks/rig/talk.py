"""Made-up calls with findings and transcripts, as the console's pages read them."""

import json
import random
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from control_plane.calls.search.words import vector_of
from rig.bulk import Database, account_of, call_rows, load

RARE_WORD = "xylophone"

_CALLS_FOR_EACH_RARE_WORD = 5000
_DIALOGUES_IN_A_CALL = (3, 15)
_SYLLABLES = [first + second for first in "bdfghklmnprstvz" for second in "aeiou"]
_CLAIM = {"quote": "You're booked for Thursday.", "reason": "tool_failed", "turn_id": "turn-9"}


def load_calls(database: Database, count: int, agent_ids: Sequence[str]) -> None:
    """Over the last 90 days. One in ten has a false claim, and half of those were left standing."""
    load(database, "calls", _calls(count, account_of(database, agent_ids[0]), agent_ids))
    call_ids = [call_id for (call_id,) in database.execute("SELECT id FROM calls ORDER BY created_at")]
    load(database, "call_speech", _transcripts(call_ids))
    # A server does this as it goes.
    database.execute("SELECT gin_clean_pending_list('call_speech_by_word')")


def _calls(count: int, account_id: str, agent_ids: Sequence[str]) -> Iterator[dict[str, Any]]:
    draw = random.Random(1)
    for row in call_rows(count, account_id, agent_ids[0], datetime.now(UTC) - timedelta(days=90)):
        fate = draw.random()
        is_standing, is_caught = fate < 0.05, 0.05 <= fate < 0.1
        yield row | {
            "agent_id": draw.choice(agent_ids),
            "caller_number": f"+1{draw.randrange(200, 999)}55501{draw.randrange(100):02}",
            "ended_at": row["started_at"] + timedelta(seconds=draw.randrange(40, 400)),
            "finding_kinds": ["unbacked_claim"] * (fate < 0.1) + ["dead_air"] * (draw.random() < 0.1),
            "false_claims_caught": int(is_caught),
            "false_claims_standing": int(is_standing),
            "needs_call_back": is_standing,
            "standing_claim": json.dumps(_CLAIM) if is_standing else None,
            "called_back_at": row["created_at"] if fate < 0.04 else None,
        }


def _transcripts(call_ids: Sequence[UUID]) -> Iterator[dict[str, Any]]:
    """About 300 words each: several short dialogues, and a name and a reference that few other calls have."""
    draw = random.Random(2)
    dialogues = [
        [step[2:] for step in line.split(" | ") if step[:2] in ("U ", "A ", "C ")]
        for line in (Path(__file__).parents[1] / "fresh_calls" / "dialogues.txt").read_text().splitlines()
    ]
    for number, call_id in enumerate(call_ids):
        name = "".join(draw.choices(_SYLLABLES, k=3)).title()
        turns = ["Thank you for calling, how can I help?", f"It's {name}, reference {draw.randrange(10**6)}."]
        chosen = draw.sample(dialogues, draw.randint(*_DIALOGUES_IN_A_CALL))
        turns += [turn for dialogue in chosen for turn in dialogue]
        if number % _CALLS_FOR_EACH_RARE_WORD == 0:
            turns.append(f"Do you also repair a {RARE_WORD}?")
        yield {"call_id": call_id, "speech": "\n".join(turns), "words": vector_of(turns)}
