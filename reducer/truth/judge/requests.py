"""What a turn asks for: the caller's requests and assent, and the agent's offers."""

from msgspec import Struct

from reducer.records import Turn, read_once
from reducer.truth.actions import OTHER, VERBS
from reducer.truth.claims import english_words as english
from reducer.truth.claims.languages import GRAMMARS
from reducer.truth.claims.noun_phrases import action_named, head_of
from reducer.truth.claims.phrases import Phrases
from reducer.truth.claims.scope import clause_start
from reducer.truth.claims.sentences import PAUSE, word_set, words_of
from reducer.truth.claims.topics import action_of_phrase, topics_of

_READ_CHARACTERS = 600
_OPENING_WORDS = 6
_OBJECT_WORDS = 6

_BASE_VERBS = frozenset(verb for verbs in VERBS.values() for verb in verbs) - {"correct", "hold", "page"}
_VERBS = _BASE_VERBS | word_set(
    "booking reserving scheduling cancelling ordering sending buying place finalize"
)
_FOREIGN_VERBS = {word: action for grammar in GRAMMARS for word, action in grammar.infinitives.items()}
_WANTING = word_set(
    "want need like get have take quiero quisiera necesito vorrei voglio voudrais veux besoin prendre "
    "möchte brauche hätte quero queria gostaria preciso"
)
_NEW = word_set("a an another some me two three four una un une einen ein eine um uma de")
_FURTHER = word_set(
    "another also too second next now again otra otro también altro anche autre aussi noch outra"
)
_ELLIPSIS = word_set("and also then plus yes just ,")
_ENJOYING = word_set("watch listen")
_SUPPOSING = word_set("not did if how whether case when thanks thank")
_NO_REQUEST_AFTER = english.DETERMINERS | english.NEGATIONS | english.PRESENT | word_set("did no of")
_LEADS_A_REQUEST = word_set(
    "to you please and i me us just can could also then now yes yeah okay so for about with will we"
)

_INFORMING = "tell|check|find|look|search|see|give|show|help|explain|confirm|let|recommend|suggest|please"
_OWN_STEPS = word_set(
    "done changed switched turned toggled restarted rebooted reset enabled disabled granted disconnected"
)
_CUES = Phrases(
    {
        "withdrawal": """
            never mind; nevermind; forget it|that|about; do not book|send|bother|text|reserve; no need
            wait|actually [,] cancel|scrap that; changed my mind; will call [you] back; hold off
        """,
        "refusal": """
            no|nope|nah|não|nein !problem|worries; non $; not yet|now|quite|right|correct|really
            wait|wrong|incorrect; do not; that is all; i am good|fine|okay|all
        """,
        "assent": """
            yes|yeah|yep|yup|yea|ya|sure|okay|correct|right|exactly|perfect|great|good|fine|absolutely|definitely
            confirm|confirmed|proceed|indeed|alright|certainly|affirmative|precisely|works|agreed|please|excellent
            go ahead|for; do it|that; that is it; it is|does; got it; i do|agree; will work|do; spot on
            suits me; mhm|mmhmm
            sí|si|sì|vale|claro|correcto|perfecto|adelante|certo|esatto|perfetto|oui|parfait|exactement|ja|genau
            gerne|richtig|passt|sim|isso|pode|perfeito; de acuerdo; va bene; d accord
        """,
        "report": f"i [have] [just] {'|'.join(sorted(_OWN_STEPS))}; did it|that|both",
        "farewell": """
            bye|goodbye; that is|was|will [be] all|everything; all i need|needed; nothing else|more
        """,
        "order": f"""
            can|could|would|will you [please|just] !{_INFORMING}|repeat \\w+; please !{_INFORMING} \\w+
            i|we need|want you to; sign|wake|put|get|take|pencil|count me|us; remind me to|at|in
            turn ~ on|off
            go ahead; do it|that; i will take; let us do|go; please $; try again|\\d\\S*; take it
        """,
        "enquiry": """
            returning your call; calling about|regarding; any update|updates|news; following up
            follow up on|about|with
            is|was|has|have|are|were my|our; did you|it|my|that|the; do i|we [still] have; status
            when|where is|was
            is|was|has it|that|everything|the ~ booked|confirmed|sent|done|cancelled|through|set|still|paid
            check|checking|confirm|confirming|verify on|my|our|if|whether|that|an; make sure; double check
            what time|day is my|our; am|are i|we ~ booked|confirmed|set
            i|we [already] have|had|made|placed a|an; i|we booked|ordered|reserved|paid|cancelled
            my \\w+ booked|ordered|reserved|paid|cancelled; got|received a|an \\w+ saying
            about my|our; remind me; your [\\w+] policy; so i am; happened to|with
            confirmar|comprobar|verificar mi|minha|meu|si|se; tengo|tenho una|uma
            confirmer|vérifier mon|ma|si; confermare|controllare la|il|se; ist|wann mein|meine|ist
        """,
    }
)
_AGENT_CUES = Phrases(
    {
        "offer": """
            like|want me|us to; shall|should|can|may i|we; i|we can|could; to proceed; proceed $; go ahead $
        """,
        "need": "i|we [will|just|also|still] need; please provide|tell|give; let me know",
        "instruction": r"""
            please|now|first|next|then|you|and toggle|restart|reboot|reseat|turn|switch|unplug|run|open|try
            please|now|first|next|then|you|and disable|enable|reset|grant|disconnect|clear|go|press|tap
            you check if|whether|your|the; try \w+ing
        """,
    }
)
_ANSWERS = ("assent", "refusal", "withdrawal")
_ACQUIRING = frozenset({"book", "order", "create"})
_MOVING = frozenset({"send", "pay", "transfer"})
_UNDOING = frozenset({"cancel", "remove", "stop", "refund"})


class Request(Struct, frozen=True):
    action: str
    topics: frozenset[str]

    def is_for(self, action: str) -> bool:
        pair = {self.action, action}
        if action == "change" and self.action in ("create", "remove", "start", "stop"):
            return True
        return len(pair) == 1 or action == OTHER or pair <= _ACQUIRING or pair <= _MOVING or pair <= _UNDOING


class Intent(Struct, frozen=True):
    """`enquires` marks a question about something that already exists, and `adds` further business.

    `orders` marks a command or a wish, whatever its verb. An agent `instructs` the caller to take a step,
    and the caller `reports` having taken one.
    """

    requests: tuple[Request, ...]
    assents: bool
    refuses: bool
    withdraws: bool
    enquires: bool
    adds: bool
    orders: bool
    leaves: bool
    offers: bool
    instructs: bool
    reports: bool
    needs_details: bool


@read_once
def intent_of(turn: Turn) -> Intent:
    text = turn.text
    words = words_of(text if len(text) <= _READ_CHARACTERS else _both_ends(text))
    cues = list(_CUES.find(words))
    answer = next((label for label, at, _ in cues if label in _ANSWERS and at < _OPENING_WORDS), None)
    requests = [request for index in range(len(words)) if (request := _request(words, index))]
    labels = {label for label, _, _ in cues}
    if turn.role == "agent":
        labels |= _AGENT_CUES.labels(words)
    return Intent(
        requests=tuple(requests),
        assents=answer == "assent",
        refuses=answer in ("refusal", "withdrawal"),
        withdraws="withdrawal" in labels,
        enquires="enquiry" in labels,
        adds=not _FURTHER.isdisjoint(words) or words[:1] == ["and"],
        orders=bool(requests) or "order" in labels,
        needs_details="need" in labels or turn.reading.asks_for_more,
        reports="report" in labels or (bool(words) and words[0] in _OWN_STEPS),
        leaves="farewell" in labels and "order" not in labels,
        offers="offer" in labels,
        instructs="instruction" in labels and "offer" not in labels,
    )


def _is_new(phrase: list[str]) -> bool:
    return bool(phrase) and (phrase[0] in _NEW or phrase[0].isdigit())


def _both_ends(text: str) -> str:
    return f"{text[: _READ_CHARACTERS // 2]}, {text[-_READ_CHARACTERS // 2 :]}"


def _request(words: list[str], index: int) -> Request | None:
    word = words[index]
    if word in _ENJOYING:
        return Request("start", topics_of(words[index : index + _OBJECT_WORDS]))
    if word == "please" and index > 1 and (words[index - 2] in _NEW or words[index - 2].isdigit()):
        # "Three tickets please."
        thing = words[index - 1 : index]
        return Request(named, topics_of(thing)) if (named := action_of_phrase(thing)) else None
    if word in ("a", "an") and index < _OPENING_WORDS and _ELLIPSIS.issuperset(words[:index]):
        # "And a taxi to the station."
        thing = head_of(words[index + 1 : index + 3])
        is_wanted = action_of_phrase(thing) == "book"
        return Request("book", topics_of(thing)) if is_wanted else None
    if word not in _VERBS and word not in _WANTING and word not in _FOREIGN_VERBS:
        return None
    before = words[index - 1] if index else PAUSE
    about = words[index + 1 : index + 1 + _OBJECT_WORDS]
    lead = words[max(clause_start(words, index), index - 4) : index]
    is_polite = lead[-3:-1] == ["if", "you"] or lead[-2:] == ["how", "about"]
    if lead[-4:-2] == ["do", "i"] or lead[-3:-1] == ["do", "i"]:
        return None
    if before in _NO_REQUEST_AFTER or "later" in about or (_SUPPOSING.intersection(lead) and not is_polite):
        return None
    action: str | None
    if word in _FOREIGN_VERBS:
        action = _FOREIGN_VERBS[word]
        action = action_of_phrase(about + words[max(0, index - 4) : index]) if action == OTHER else action
    elif word in _VERBS:
        if word.endswith("ing") and before not in ("for", "about", "with", "in", PAUSE):
            return None
        if not (before in _LEADS_A_REQUEST or before == PAUSE or english.OBJECTS.intersection(about[:1])):
            return None
        action = action_named(word, about, about)
    elif _is_new(about) and (word != "have" or "can" in words[max(0, index - 2) : index]):
        action = action_of_phrase(about)
    else:
        return None
    return Request(action, topics_of(about)) if action and [word, *about[:1]] != ["make", "it"] else None
