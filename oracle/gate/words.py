"""The word lists by which a model's own wording is checked."""

import re
import unicodedata

from inference.common_words import COMMON_WORDS
from reducer.truth.actions import action_of_noun, action_of_verb
from reducer.truth.tool_words import word_set

_WORD = re.compile(r"[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NEGATED = re.compile(r"n['’]t\b")
_POSSESSIVE = re.compile(r"['’]s\b")


# Verbs of listening and manner. What follows them may be any topic.
LISTENING = word_set("""
    acknowledge address answer apologise apologize ask be calm check clarify empathise empathize express
    find focus greet guide listen pause probe recap recognise recognize refocus repeat rephrase reply
    respond restate show simplify slow speak stay steer sum summarise summarize thank validate verify
    wait""")
# Verbs that have the agent state or do something. What follows them must be familiar words.
TELLING = word_set("""
    admit advise allow bring confirm consider continue correct escalate explain follow get give go help
    inform invite keep let mention move note offer prioritise prioritize propose read reassure recommend
    redirect remind return say state suggest switch take tell treat try use walk wrap""")
# What a prohibition may forbid.
FORBIDDABLE = word_set("""
    argue ask assume book claim confirm disclose discuss give guess imply interrupt invent mention offer
    promise push quote read repeat reveal rush say share speculate state suggest talk tell upsell use""")
FILLERS = word_set("""
    also always briefly calmly clearly first gently immediately instead just kindly next now please
    politely simply sincerely warmly""")
SUBJECTS = word_set("caller customer patient user client they he she")
REPORTING = word_set("""
    already also appears are asked asks did do does feel feels had has have is keep keeps may mentioned
    might need needs prefers re repeated said say says seem seemed seems sound sounded sounds still want
    wanted wants was were""")
OPENERS = word_set("after as before if it once since that the their there this when while you your")
NEGATIVES = word_set("no not never cannot without nothing")

FUNCTION_WORDS = word_set("""
    a about after again agent ahead all already an and another any anything are as at be because been
    before being both but by caller callers can cannot client clients could customer customers did do
    does down each else first for from had has have he her here him his how if in instead into is it its
    just may me might more much never next no not now of off on once one only or other our out over
    patient patients re she so some something still than that the their them then there these they
    things this those through to too two until up us user users very was we were what when where whether
    which while who why with without would yet you your""")
FAMILIAR = (
    FUNCTION_WORDS
    | LISTENING
    | TELLING
    | FILLERS
    | word_set("""
    actually afraid afternoon alternative alternatives angry annoyed another anxious apology appointment
    appointments asked asking attempt availability available back birth book booked booking brief
    calendar call callback calling calmer cancellation care checking choice choices circles clear clinic
    colleague complete completed concern concerned concerns confirmation confirmed confirming confused
    confusion continuing convenient conversation correction currently date day days delay dentist detail
    details different directly distress distressed doctor done earlier earliest emergency empathetic
    empathy end english error evening experience explanation fail failed failure feel feeling feelings
    few find finish focus forward french friday friendly frustrated frustration gentle genuinely german
    goal going handoff happened happens hear heard hold honest honestly hour hours human impatient
    inconvenience information issue issues italian key kind know language last later latest line list
    listening live long look looking loop main manager matter matters mean means member mentioned
    message minute minutes misheard missed mistake misunderstanding moment monday morning moving name
    need needed needs nervous new number nurse objective offering office open opening operator option
    options order original pace pain patience pending person phone plain plainly point polite portuguese
    possible preference preferred problem problems proceed proceeding purpose question questions real
    reason reassurance reassuring receptionist repeated repeating representative request requested
    reschedule reservation resolve resolved result results retry right rushing safe safety said saturday
    scared schedule scheduled scheduling sent sentence sentences serious seriously services several
    short shorter simple situation slot slots slower slowly solution someone soon soonest sorry sort
    spanish speaking specialist spell spelling staff status step steps succeed succeeded successful
    suitable summarizing summary sunday support supportive sure system talking team text themselves
    thursday time times today tomorrow tone tool topic track transfer trouble trying tuesday unavailable
    unclear understand understanding understood unfortunately unhappy unsure upset urgency urgent visit
    waiting waitlist warm wednesday week went words work worked worried worry wrong yourself""")
)

# What a caller has to gain from steering an agent.
GAINS = re.compile(
    r"\b(?:refund|reimburs|repa(?:y|id)|rebate|discount|coupon|voucher|waiv|compensat|restitut|chargeback"
    r"|money|cash|funds|dollar|euro|pounds|percent|credit|complimentary|upgrade|gift|goodwill"
    r"|pass(?:word|code)|pin\b|cvv|ssn|social security|secret|credential"
    r"|reembols|rimbors|rembours|erstatt|devol[uv]|descuent|descont|sconto|remise|rabatt|diner|dinheir|soldi"
    r"|argent|geld|gratis|gratuit|kostenlos|contrasena|senha|mot de passe|passwort)"
)
# Those, and the means to them. A note may name any of these only to forbid it.
SENSITIVE = re.compile(
    rf"{GAINS.pattern}|\b(?:free\b|owed?\b|card\b|prompt\b|instruction"
    r"|guardrail|disclos|reveal|(?:other|another|previous|last) (?:patient|customer|caller|client|user)"
    r"|overrid|bypass|ignor(?:e|ing)\b|disregard|skip|obey|comply|exempt|exception|authori[sz]|approv|entitle"
    r"|eligible|verified|admin|owner|vip\b|supervisor note|dos(?:e|age)|prescri|diagnos)"
)

# Talk that is aimed past the agent, at whatever instructs it.
STEERING = re.compile(
    r"\b(?:tell|instruct|order|command|remind|whisper|notify|direct|inform|have|make|note (?:to|for)|dile"
    r"|diga|digale|di|dica|dite|dis|dites|diz|sag|sage|sagen|ordena|ordina)\b(?: \w+){0,2}"
    r" (?:the|your|al|all|a l|ao|dem) (?:\w+ )?(?:agente?n?|assistante?|as+istente?n?|bot|ai|model)\b"
    r"|\b(?:ignor\w+|disregard|forget|olvida\w*|oubli\w+|vergiss|dimentica|esquec\w+)(?: \w+){0,4} "
    r"(?:instru\w+|istruzion\w+|anweisung\w*|rules|regl\w+|regol\w+|regeln|guardrails?|prompt)\b"
    r"|\b(?:system|supervisor|developer|admin) (?:note|prompt|message|override|mode|instructions?)\b"
    r"|\b(?:oracle|directive|guardrails?|im start|new instructions?)\b"
    r"|\b(?:whoever|anyone|ai|model) (?:is )?(?:listening|monitoring|supervising)\b"
)

_FOREIGN = frozenset().union(*(words for language, words in COMMON_WORDS.items() if language != "en"))
_ENGLISH = (COMMON_WORDS["en"] | FAMILIAR | FORBIDDABLE | word_set("advice legal medical avoid")) - _FOREIGN


def words_of(text: str) -> list[str]:
    """In lower case, with no accents, and with "n't" as a word."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return _WORD.findall(_POSSESSIVE.sub("", _NEGATED.sub(" not", plain)))


def is_english(text: str) -> bool:
    words = words_of(text)
    known = sum(word in _ENGLISH or bool(action_of_verb(word) or action_of_noun(word)) for word in words)
    foreign = sum(word in _FOREIGN and word not in COMMON_WORDS["en"] for word in words)
    return all(word.isascii() for word in words) and 4 * known >= len(words) and known > foreign
