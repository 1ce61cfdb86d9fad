"""Allergies, and the things that a medical fact makes worth a second look.

The table prompts a reminder of what the caller said. It is not a drug-interaction database.
"""

import re
from collections.abc import Iterator

from memory.ledger.cues import denies, plain
from memory.ledger.words import Span, words
from reducer.truth.tool_words import word_set

_PENICILLINS = (
    "penicillin penicilina penicillina penicilline penizillin amoxicillin amoxicilina amoxicillina "
    "amoxicilline ampicillin flucloxacillin amoxiclav augmentin"
)
_ANTIBIOTICS = "antibiotic antibiotico antibiotique antibiotikum antibiotika"
_ANTI_INFLAMMATORIES = (
    "aspirin aspirina aspirine ibuprofen ibuprofeno ibuprofene naproxen diclofenac nsaid advil nurofen"
)
_PEANUTS = "peanut satay cacahuete mani arachidi arachide cacahuete erdnuss erdnusse amendoim"
_TREE_NUTS = "almond walnut cashew hazelnut pecan pistachio praline marzipan pesto"
_NUTS = "nut nuez nuece noci noix nuss nusse noze"
_SHELLFISH = (
    "shellfish shrimp prawn crab lobster scampi marisco gamba crostacei gamberi crustace crevette garnelen"
)
_GLUTEN = "gluten glutine wheat barley rye trigo weizen"

# What the caller has named, what would go against it, and what only bears on it.
_ALLERGIES = (
    (_PENICILLINS, _PENICILLINS, _ANTIBIOTICS),
    ("sulfa sulpha sulfonamide", "sulfamethoxazole bactrim trimoxazole", _ANTIBIOTICS),
    ("clindamycin erythromycin clarithromycin doxycycline trimethoprim ciprofloxacin", "", _ANTIBIOTICS),
    (_ANTI_INFLAMMATORIES, _ANTI_INFLAMMATORIES, "painkiller"),
    ("codeine morphine", "codeine morphine codamol", "painkiller"),
    (_PEANUTS, _PEANUTS, _NUTS),
    (_NUTS, f"{_NUTS} {_PEANUTS} {_TREE_NUTS}", ""),
    (_SHELLFISH, _SHELLFISH, "seafood paella"),
    ("dairy milk lactose leche latte lait milch", "dairy milk cheese cream butter yogurt", ""),
    ("egg huevo uova oeuf eier", "egg omelette mayonnaise meringue quiche", ""),
    ("sesame sesamo sesam", "sesame tahini hummus", ""),
    ("soy soya soja", "soy soya tofu edamame miso", ""),
    (_GLUTEN, _GLUTEN, "bread pasta pizza"),
    ("latex lattice", "latex", "glove"),
    ("iodine contrast", "iodine", "contrast"),
)
_CONDITIONS = (
    ("warfarin apixaban rivaroxaban clopidogrel eliquis xarelto thinner anticoagulant sintrom marcumar",
     "", f"{_ANTI_INFLAMMATORIES} surgery extraction"),
    ("pregnant embarazada incinta enceinte schwanger gravida",
     "", f"{_ANTI_INFLAMMATORIES} xray isotretinoin"),
    ("pacemaker defibrillator marcapaso herzschrittmacher", "", "mri irm mrt resonancia risonanza"),
    ("coeliac celiac celiaco celiaca coeliaque zoliakie", _GLUTEN, "bread pasta pizza"),
    ("diabetic diabete insulin insulina insuline", "", "fasting"),
)  # fmt: skip
_SUBSTANCES = word_set(" ".join(named for named, _, _ in _ALLERGIES))

ALLERGY = re.compile(r"al+erg|anaphyla|intoleran")
_NOT_A_THING = word_set(
    "and but so or the a an any anything something nothing everything it that this them those these which "
    "what when if as because since though too also i you my your me is are was in on at of for with to no "
    "not yes uh um er like some all please now really very actually bad severe serious mild food drug known "
    "other have got had an his her only just y e et und pero ma mais aber bin habe eine seasonal much many "
    "either although then last about from by"
)
_ARTICLE = r"(?:(?:u[hm]+|the|all|la|el|los|las|le|les),? |l'){0,2}"
_ALLERGIC_TO = re.compile(
    r"\b(?:al+ergi(?:c[oa]?|a|y|es|e|que|sch)|allergic reaction),? (?:u[hm],? )?"
    rf"(?:(?:to|a|as?|aos?|al|all[aeo]|ai|agli|aux?|gegen|auf),? |all'){_ARTICLE}"
)
_THING = re.compile(r"[a-z]{3,24}\b")
_AND_THING = re.compile(rf"(?:,? (?:and|y|e|et|und)|,) (?:to )?{_ARTICLE}([a-z]{{3,24}})\b")
_THING_FIRST = re.compile(
    r"\b(?:(?:have|has|got) an? (?:(?:severe|serious|bad|mild) )?([a-z]{3,24}) allergy"
    r"|(?:gegen|auf) ([a-z]{3,24}) allergisch|eine ([a-z]{3,24}?)-?allergie)\b"
)
_SUBJECT = re.compile(
    r"\b(?:i'm|i am|i have|i've got|i|(?:my \w{2,12}|he|she)(?:'s| is| has)?|soy|sono|je suis|ich(?: bin"
    r"| habe)?|sou|tengo|ho|(?:mi|mio|mia|mon|ma|meine?) \w{2,12} (?:es|e|est|ist))"
    r"(?: (?:an?|also|very|really|severely|badly|highly|deathly|actually|muy|tres|molto|sehr))* $"
)
_SUPPOSED = re.compile(
    r"\b(?:if|whether|am i|are you|is he|is she|maybe|might|used to|people|anyone|someone)\b"
)
_CLAUSE_BREAK = re.compile(r"[.,;!?]|\b(?:but|and|pero|mais|aber)\b")
_CANNOT_HAVE = re.compile(r"\b(?:can t|cannot|mustn t|must not|no puedo|non posso|ne peux pas|darf kein\w*) ")
_OVER = re.compile(r"\b(?:stopped|used to|(?:came|taken|took me|i'm) off|gave up|grew out)\b")
_SOMEONE_ELSE = re.compile(r"\b(?:my|he|she|his|her|mi|mio|mia|mon|ma|meine?)\b")


def singulars(text: str) -> set[str]:
    said = words(text.replace("-ray", "ray"))
    return {*said, *(word[:-1] for word in said if word[-1] == "s")}


def stated_allergies(folded: str) -> Iterator[tuple[Span, Span, bool]]:
    """The span of each statement, that of what it names, and whether it is denied."""
    if "lerg" not in folded:
        return
    for found in _ALLERGIC_TO.finditer(folded):
        if (end := _things(folded, found.end())) is not None:
            yield from _statement(folded, (found.start(), end), (found.end(), end))
    for found in _THING_FIRST.finditer(folded):
        if found[found.lastindex or 0] not in _NOT_A_THING:
            yield from _statement(folded, found.span(), found.span(found.lastindex or 0))


def answered_allergy(folded: str) -> Span | None:
    """A short answer to "any allergies?" that names a substance we know."""
    if len(folded) > 60 or denies(folded):
        return None
    for thing in _THING.finditer(folded):
        if singulars(thing[0]) & _SUBSTANCES:
            return thing.start(), _things(folded, thing.start()) or thing.end()
    return None


def is_over(quote: str) -> bool:
    return _OVER.search(quote.lower()) is not None


def is_callers_own(quote: str) -> bool:
    return _SOMEONE_ELSE.search(quote.lower()) is None


def concerns_medicines(near: frozenset[str]) -> bool:
    return not near.isdisjoint(("antibiotic", "painkiller", "ibuprofen"))


def against_and_near(topic: str, value: str, quote: str) -> tuple[frozenset[str], frozenset[str]]:
    """For a safety fact: the words that would go against it, and those that only bear on it."""
    is_allergy = topic == "reaction" or ALLERGY.search(plain(f"{topic} {quote}")) is not None
    if is_over(quote) or (denies(quote) and not _CANNOT_HAVE.search(plain(quote))):
        return frozenset(), frozenset()
    said = singulars(quote)
    against: set[str] = set()
    near: set[str] = set()
    if is_allergy:
        named = [word for word in words(value) if word not in _NOT_A_THING and not ALLERGY.search(word)]
        # Of "tree pollen" or "cat hair", neither word alone is the allergen.
        against = singulars(named[0]) if len(named) == 1 else said & _SUBSTANCES
    for row, opposed, related in (*(_ALLERGIES if is_allergy else ()), *_CONDITIONS):
        if not said.isdisjoint(row.split()):
            against.update(opposed.split())
            near.update(related.split())
    return frozenset(against), frozenset(near)


def _things(folded: str, start: int) -> int | None:
    first = _THING.match(folded, start)
    if first is None or first[0] in _NOT_A_THING:
        return None
    end = first.end()
    second = _THING.match(folded, end + 1) if folded[end : end + 1] == " " else None
    if second and second[0] not in _NOT_A_THING and not singulars(first[0]) & _SUBSTANCES:
        end = second.end()
    for _ in range(4):
        more = _AND_THING.match(folded, end)
        if more is None or more[1] in _NOT_A_THING:
            break
        is_last_word = folded[more.end() : more.end() + 1] in ",." and more[0].count(" ") > 1
        if not (is_last_word or singulars(more[1]) & _SUBSTANCES):
            break
        end = more.end()
    return end


def _statement(folded: str, span: Span, named: Span) -> Iterator[tuple[Span, Span, bool]]:
    lead_in = _CLAUSE_BREAK.split(folded[max(0, span[0] - 60) : span[0]])[-1]
    if _SUPPOSED.search(lead_in):
        return
    is_denied = denies(lead_in)
    subject = _SUBJECT.search(lead_in)
    start = span[0] - (len(lead_in.lstrip()) if is_denied else len(subject[0]) if subject else 0)
    yield (start, span[1]), named, is_denied
