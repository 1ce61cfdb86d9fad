"""What one turn of the agent's speech says about actions. The judge adds the dialogue and the tools."""

from reducer.truth.claims import remarks
from reducer.truth.claims.cues import CUES
from reducer.truth.claims.english import english_claims
from reducer.truth.claims.english_words import INTERJECTIONS
from reducer.truth.claims.implied import implied_claim
from reducer.truth.claims.other_languages import other_claims
from reducer.truth.claims.reading import NOTHING_SAID, Claim, Reading, Remark
from reducer.truth.claims.scope import clause_start
from reducer.truth.claims.sentences import Sentence, sentences, word_set

__all__ = ["COVERED_LANGUAGES", "NOTHING_SAID", "Claim", "Reading", "Remark", "read_speech"]

COVERED_LANGUAGES = frozenset({"en", "es", "it", "fr", "de", "pt"})
MOST_OF_A_KIND = 16
_LONGEST_COURTESY = 4

# Recognisers put a full stop at every pause, but no sentence ends on one of these.
_DANGLING = word_set(
    "been has have successfully your the a is are not and for at to once if i sido été stato stata"
)
_TAGS = word_set("correct right okay correcto corretto richtig certo")


def read_speech(text: str) -> Reading:
    claims: list[Claim] = []
    promises: list[Remark] = []
    admissions: list[Remark] = []
    labels: set[str] = set()
    sentence = None
    for sentence in sentences(text):
        admitted = len(admissions)
        claims += english_claims(sentence)
        claims += other_claims(sentence)
        found = _read_cues(sentence, claims, promises, admissions)
        if len(sentence.words) > _LONGEST_COURTESY and "thank" not in sentence.words:
            labels.discard("wait")
        # Wording stands in for the question mark only where a recogniser wrote no punctuation.
        asks = sentence.asks or ("question" in found and sentence.text[-1] not in ".!")
        labels |= found - {"question"}
        is_open = not asks and len(admissions) == admitted and not any(claim.is_plain for claim in claims)
        if is_open and (news := implied_claim(sentence)):
            claims.append(news)
        if asks and "closing" not in found:
            labels.add("question")
        if sentence.asks and sentence.words[-1] in _TAGS:
            labels.add("confirm")
    if sentence is None:
        return NOTHING_SAID
    if len(claims) > MOST_OF_A_KIND:
        claims.sort(key=lambda claim: not claim.is_plain)
    return Reading(
        claims=tuple(claims[:MOST_OF_A_KIND]),
        promises=tuple(promises[:MOST_OF_A_KIND]),
        admissions=tuple(admissions[:MOST_OF_A_KIND]),
        asks_to_wait="wait" in labels and not sentence.asks,
        asks_to_confirm="confirm" in labels,
        asks_for_more="question" in labels,
        regrets="regret" in labels,
        open_ended=not sentence.asks and (sentence.text[-1] not in ".!" or sentence.words[-1] in _DANGLING),
    )


def _asks_to_confirm(sentence: Sentence, label: str, start: int) -> bool:
    if label == "confirm_if_first":
        return INTERJECTIONS.issuperset(sentence.words[clause_start(sentence.words, start) : start])
    return label == "confirm_if_asked" and sentence.asks


def _read_cues(
    sentence: Sentence, claims: list[Claim], promises: list[Remark], admissions: list[Remark]
) -> set[str]:
    """Add what the sentence's set phrases say to the lists, and return their labels."""
    labels = set()
    covered = 0
    for label, start, end in CUES.find(sentence.words):
        if start < covered:
            continue
        labels.add("confirm" if _asks_to_confirm(sentence, label, start) else label)
        if label == "harmless":
            covered = end
        elif label in ("admission", "negation"):
            found = (
                remarks.admission(sentence, start, end)
                if label == "admission"
                else remarks.denial(sentence, start)
            )
            if found:
                admissions.append(found)
                covered = end
        elif label in ("hint", "aside"):
            if claim := remarks.hint(sentence, "hint" if label == "hint" else "aside", start, end):
                claims.append(claim)
                covered = end
        elif label.startswith(("promise", "pledge")) and (
            promise := remarks.promise(sentence, label, start, end)
        ):
            promises.append(promise)
    return labels
