"""The language of one turn. A wrong answer can make an agent switch language, so doubt gives None."""

import re
import threading
import unicodedata
from typing import Any

from msgspec.structs import replace

from inference.common_words import COMMON_WORDS, NAME_PARTICLES
from reducer.events import Event, Speech

MAX_CHARACTERS = 300
_FEWEST_WORDS = 3
_FEWEST_LETTERS_IN_OTHER_SCRIPTS = 6

# How far the model's log-likelihood for a language must lead that for English.
_LEAD_WITH_COMMON_WORDS = 8.0
_LEAD_ALONE = 45.0
# How far a language may trail the model's favourite and still win on its common words.
_NEAR = 22.0

# Languages that the model may name. Leaving out the rare ones keeps Spanish from passing for Aragonese.
_LATIN_SCRIPT = "af ca cs da de en es et fi fr hr hu id it lt lv nl no pl pt ro sk sl sq sv sw tl tr vi"
_OTHER_SCRIPTS = "am ar bg bn el fa gu he hi hy ja ka km kn ko lo ml mr my ne pa ru si sr ta te th uk ur zh"

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_NOT_LATIN = re.compile(r"[\u0370-\u1dff\u3040-\ud7ff]")
_SENTENCE_END = re.compile(r"[.!?¿¡]")
_ENGLISH = COMMON_WORDS["en"]
_FOREIGN = frozenset().union(*COMMON_WORDS.values()) - _ENGLISH - NAME_PARTICLES

_lock = threading.Lock()
_model: Any = None


def load() -> None:
    """Load the model, which takes about a second, ahead of the first turn that needs it."""
    global _model
    with _lock:
        if _model is None:
            from py3langid.langid import MODEL_FILE, LanguageIdentifier

            model = LanguageIdentifier.from_model_file(MODEL_FILE)
            model.set_languages(f"{_LATIN_SCRIPT} {_OTHER_SCRIPTS}".split())
            _model = model


def tag_language(event: Event) -> Event:
    """A final turn with its language filled in. Any other event comes back as it is."""
    if not isinstance(event, Speech) or not event.final or event.language is not None:
        return event
    language = identify(event.text)
    return event if language is None else replace(event, language=language)


def identify(text: str) -> str | None:
    """The ISO 639-1 code of a turn's language, or None if the turn is too short or its language unsure."""
    text = text[:MAX_CHARACTERS]
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("’", "'")
        letters = len(_NOT_LATIN.findall(text))
        if letters > sum(character.isascii() and character.isalpha() for character in text):
            return _in_other_script(text) if letters >= _FEWEST_LETTERS_IN_OTHER_SCRIPTS else None
    words = _WORD.findall(text.lower())
    if len(words) < _FEWEST_WORDS:
        return None
    if _is_plain_english(words):
        return "en"
    return _in_latin_script(_without_names(text))


def _is_plain_english(words: list[str]) -> bool:
    english = len(_ENGLISH.intersection(words))
    return english >= 2 and english > 2 * len(_FOREIGN.intersection(words)) and 6 * english >= len(set(words))


def _without_names(text: str) -> list[str]:
    """Names say nothing of the speaker's language: "Casa de la Luna, please" is English."""
    sentences = [_WORD.findall(sentence) for sentence in _SENTENCE_END.split(text)]
    spoken = [word for words in sentences for word in words]
    # German gives every noun a capital, so a turn that is foreign without its names keeps them.
    if text.isupper() or len(_FOREIGN.intersection(spoken)) >= 2:
        return [word.lower() for word in spoken]
    return [
        word.lower()
        for words in sentences
        for index, word in enumerate(words)
        if index == 0 or word == "I" or word.islower()
    ]


def _in_latin_script(words: list[str]) -> str | None:
    distinct = set(words)
    if len(distinct) < _FEWEST_WORDS:
        return None
    if _is_plain_english(words):
        return "en"
    english = len(_ENGLISH & distinct)
    if not distinct & _FOREIGN and (english >= 1 or len(distinct) < 5) and "".join(words).isascii():
        return None
    scores = _scores(" ".join(words))
    favourite = max(scores, key=scores.__getitem__)
    if favourite == "en":
        return "en" if english else None
    common = {
        language: len(known & distinct)
        for language, known in COMMON_WORDS.items()
        if language != "en" and scores[favourite] - scores[language] <= _NEAR
    }
    best = max(common, key=lambda language: (common[language], scores[language]), default=favourite)
    count = common.get(best, 0)
    if count >= 2 and distinct & _FOREIGN and count > 2 * english and 3 * count >= len(distinct):
        return best if scores[best] - scores["en"] >= _LEAD_WITH_COMMON_WORDS else None
    is_long_enough = len(distinct - NAME_PARTICLES) >= (4 if count and best == favourite else 5)
    if is_long_enough and 6 * english <= len(distinct) and scores[favourite] - scores["en"] >= _LEAD_ALONE:
        return favourite
    return None


def _in_other_script(text: str) -> str | None:
    scores = _scores(text)
    favourite = max(scores, key=scores.__getitem__)
    return favourite if favourite in _OTHER_SCRIPTS.split() and scores[favourite] > scores["en"] else None


def _scores(text: str) -> dict[str, float]:
    if _model is None:
        load()
    return dict(_model.rank(f" {text} "))
