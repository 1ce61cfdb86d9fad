"""What a caller says that must not be missed: a person, no more calls, the operator's urgent phrases."""

import re
import unicodedata
from collections.abc import Iterator

from reducer.decisions import Decision, note
from reducer.records import Turn
from reducer.state import CallState

_NOT_WORD = re.compile(r"[^\w,.;!?]+")
_PAUSE = re.compile(r"[,.;!?]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_READ = 2000

_PERSON = (
    r"(?:human(?: being)?|(?:real|live|actual) (?:person|agent|people)|person|representative|rep|operator"
    r"|supervisor|manager|agent|receptionist|member of staff|staff member|customer (?:service|support)"
    r"|(?:someone|somebody) (?:real|else|human))"
)
_PLAINLY_A_PERSON = r"(?:human(?: being)?|(?:real|live|actual) (?:person|agent)|representative|operator)"
_ARTICLE = r"(?:(?:an?|the|your|some) )?(?:(?:real|live|actual|human|damn) )?"
# "The person who handles billing" and "a rep yesterday" are not requests to be handed over.
_NOT_A_HANDOVER = r"(?! (?:who|that|yesterday|earlier|last|before|resources|s)\b)"
_HUMAN = re.compile(
    rf" (?:(?:speak|talk) (?:to|with)|(?:transfer|connect|put|switch) me (?:through |over )?(?:to|with)"
    rf"|(?:transferred|connected|put through) to) {_ARTICLE}{_PERSON}\b{_NOT_A_HANDOVER}"
    rf"| (?:i (?:just )?(?:want|need)|i d (?:like|prefer)|get me|give me|(?:can|could) i (?:get|have))"
    rf" {_ARTICLE}{_PLAINLY_A_PERSON}\b(?= (?:\||please|now|on|to|$)| $)"
    rf"|(?:^|\|) (?:an? )?(?:{_PLAINLY_A_PERSON}|agent) (?:\| )?(?:please |now )?(?:\| )?$"
    r"| (?:hablar|pas[ae](?:r?me)?|comunica(?:r?me)|comuniqueme) con (?:una?|el|la) "
    r"(?:persona|humano|agente|operadora?|representante|supervisora?)\b"
    r"| (?:parlare con|passa|passi|passarmi) (?:una?|l) (?:persona|operatore|operatrice|essere umano)\b"
    r"| (?:parler (?:a|avec)|passez moi) (?:une? (?:vraie? )?(?:personne|humain|conseill\w+|operat\w+|agent)"
    r"|quelqu un)\b"
    r"| mit eine[mr] (?:echten )?(?:menschen|mitarbeiter(?:in)?|person|berater(?:in)?)"
    r" (?:sprechen|reden|verbinden)"
    r"| falar com (?:uma?|o|a) (?:pessoa|humano|atendente|operadora?)\b"
)
_STOP_CALLING = re.compile(
    r" (?:stop|quit) (?:calling|ringing|phoning|contacting)"
    r"(?! (?:me (?:sir|maam|ma am|miss|mister|mr|mrs|that|by|names)|it|the|my (?:doctor|wife|husband)))\b"
    r"| (?:do not|don t|dont|never) (?:ever )?(?:call|ring|phone|contact)"
    r"(?: me| us| this number| here)? (?:again|anymore|any more|ever)\b"
    r"| (?:do not|don t|dont) (?:call|contact) (?:me|this number) (?:\||$)"
    r"| (?:take|remove|get) (?:me|my number|my name|us|this number) (?:off|from) (?:of )?(?:your|the|this) "
    r"(?:(?:call|calling|contact|marketing|phone|mailing) )?lists?\b"
    r"| (?:me|number|us) (?:on|to) (?:your|the) do not call\b"
    r"| (?:don t|dont|do not) want (?:any more|anymore|these|your) (?:phone )?calls\b"
    r"| (?:don t|dont|do not) (?:want|wish) (?:to be (?:called|contacted)|you (?:to call|calling)(?: me)?)"
    r" (?:again|anymore|any more|ever|\||$)"
    r"|(?:^|\|) (?:please )?no more (?:phone )?calls (?:please|thanks|thank you|\||$)"
    r"| (?:take|remove|get) (?:me|us|(?:my|our|this) (?:phone )?number) (?:off|from) (?:of )?your "
    r"(?:(?:call|calling|sales) )?(?:lists?|database)\b"
    r"| (?:unsubscribe me|opt me out|opt out) (?:of|from) (?:these|your|all|future) (?:phone )?calls\b"
    r"|(?:^|\|) (?:please |just )?(?:unsubscribe me|opt me out|(?:remove|delete|lose) my number)"
    r" (?:please|\||$)"
    r"| no me (?:llamen?|llames) mas\b| no (?:me )?vuelva[ns]? a llamar| dej[ea]n? de llamar"
    r"| non (?:chiamatemi|chiamarmi|mi chiami|mi chiamate) piu\b| smett\w+ di chiamar"
    r"| ne m appelez plus\b| arretez de m appeler\b"
    r"| rufen sie (?:mich |hier )?(?:bitte )?(?:nicht mehr|nie wieder) an\b"
    r"| nao me liguem? mais\b| parem? de (?:me )?ligar\b"
)
_DECLINED = re.compile(
    r" (?:(?:don t|dont|do not|didn t|not|no|never|won t|non|nao|pas)"
    r"(?: (?:really|even|need|want|have|like|quiero|necesito|voglio|quero|preciso|besoin|de|to|for me))*"
    r"|(?:already|did|i ll|i will|should i|do i (?:need|have) to|have to))$"
)
_ABSENT = re.compile(
    r" (?:no|not|without|never had|(?:don t|dont|do not|haven t|doesn t|didn t) (?:have|had|got|feel)"
    r"|not having|sin|senza|sans|keine?n?|sem|no tengo|non ho|pas de|nao tenho)(?: (?:any|an?))?$"
)


def on_speech(state: CallState, turn: Turn) -> Iterator[Decision]:
    said = _plain(turn.text[:_LONGEST_READ])
    if _asks(_HUMAN, said):
        yield _decision(
            "human_request",
            turn,
            "The caller has asked for a person. Transfer them if you can; "
            "if you cannot, say so and offer to take a message.",
        )
    if _asks(_STOP_CALLING, said):
        yield _decision(
            "stop_calling",
            turn,
            "The caller has asked not to be called again. Acknowledge that, make no further offer, "
            "record it if you have a tool to, and close politely.",
        )
    for number, phrase in enumerate(state.config.urgent_phrases):
        if _mentions(said, _plain(phrase)):
            yield _decision(
                "urgent_phrase",
                turn,
                f'The caller mentioned "{phrase}", which the operator lists as urgent. '
                "Deal with that first, as your instructions for urgent cases say.",
                subject=f"urgent_phrase:{number}",
            )


def asks_not_to_be_called(text: str) -> bool:
    return _asks(_STOP_CALLING, _plain(text[:_LONGEST_READ]))


def words_of_requests(text: str) -> set[str]:
    """The words in which a turn asks for a person or for no more calls, in lower case without accents."""
    said = _plain(text[:_LONGEST_READ])
    found = (each[0] for request in (_HUMAN, _STOP_CALLING) for each in request.finditer(said))
    return set(" ".join(found).split())


def _plain(text: str) -> str:
    """Lower case, no accents, words set off by single spaces, and `|` for each pause."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return f" {' '.join(_PAUSE.sub(' | ', _NOT_WORD.sub(' ', text.casefold())).split())} "


def _asks(request: re.Pattern[str], said: str) -> bool:
    return any(
        not _DECLINED.search(said, max(0, found.start() - 40), found.start())
        for found in request.finditer(said)
    )


def _mentions(said: str, phrase: str) -> bool:
    stem = phrase.rstrip(" |")
    start = said.find(stem) if stem else -1
    while start >= 0:
        is_whole = said.startswith((" ", "s "), start + len(stem))
        if is_whole and not _ABSENT.search(said, max(0, start - 40), start):
            return True
        start = said.find(stem, start + 1)
    return False


def _decision(reason: str, turn: Turn, text: str, subject: str | None = None) -> Decision:
    return Decision(
        source="reflex", reason=reason, subject=subject or reason, text=note(text), turn_id=turn.id
    )
