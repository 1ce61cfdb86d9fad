"""The caller has moved to a language that the agent is not speaking."""

from collections.abc import Iterator

from reducer.decisions import Decision, note
from reducer.records import Turn
from reducer.state import CallState

_WORDS_IN_A_LONG_TURN = 8
_CHARACTERS_IN_A_LONG_TURN = 20  # For scripts written without spaces.
_UNSPACED = frozenset({"zh", "ja", "th"})

LANGUAGE_NAMES = {
    "ar": "Arabic", "bn": "Bengali", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek",
    "en": "English", "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French", "he": "Hebrew",
    "hi": "Hindi", "hu": "Hungarian", "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean",
    "nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian",
    "sv": "Swedish", "ta": "Tamil", "th": "Thai", "tl": "Tagalog", "tr": "Turkish", "uk": "Ukrainian",
    "ur": "Urdu", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip


def on_speech(state: CallState, turn: Turn) -> Iterator[Decision]:
    spoken = _base(turn)
    if spoken not in LANGUAGE_NAMES:
        return
    agent: str | None = None
    caller_before: str | None = None
    for turn_id in reversed(state.recent_turns):
        other = state.turns[turn_id]
        if other.role == "agent":
            agent = agent or _base(other)
        elif other.place.arrival < turn.place.arrival and other.on_record == turn.on_record:
            caller_before = caller_before or _base(other)
        if agent == spoken:
            return
    so_far = agent or caller_before
    if so_far in (None, spoken) or not (caller_before == spoken or _is_long(turn, spoken)):
        return
    name = LANGUAGE_NAMES[spoken]
    yield Decision(
        source="reflex",
        reason="language_change",
        subject=f"language:{so_far}:{spoken}",
        text=note(f"The caller is now speaking {name}. Answer in {name} if you are able and allowed to."),
        turn_id=turn.id,
        language=spoken,
    )


def _base(turn: Turn) -> str | None:
    return turn.language and turn.language.split("-")[0].lower()


def _is_long(turn: Turn, language: str) -> bool:
    if language in _UNSPACED:
        return len(turn.text) >= _CHARACTERS_IN_A_LONG_TURN
    return len(turn.text.split()) >= _WORDS_IN_A_LONG_TURN
