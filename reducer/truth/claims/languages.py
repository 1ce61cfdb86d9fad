"""The words of Spanish, Italian, French, German and Portuguese that report an action."""

from msgspec import Struct

from reducer.truth.actions import OTHER
from reducer.truth.claims.sentences import by_word, fold, word_set


class Grammar(Struct, frozen=True, kw_only=True):
    """`own`, `perfect` and `state` are the auxiliaries of "I have booked", "has been booked" and "is booked".

    `between` may stand between auxiliary and participle; where it is None, anything may.
    """

    participles: dict[str, str]
    own_past: dict[str, str] = {}
    impersonal_past: dict[str, str] = {}
    infinitives: dict[str, str]
    own: frozenset[str]
    perfect: frozenset[str]
    state: frozenset[str]
    between: frozenset[str] | None
    negations: frozenset[str]
    conditions: frozenset[str]
    unreal: frozenset[str]
    theirs: frozenset[str]


def _forms(stems: dict[str, str], endings: str) -> dict[str, str]:
    return {
        fold(stem + ending): action
        for action, listed in stems.items()
        for stem in listed.split()
        for ending in endings.split()
    }


_SPANISH = {
    "book": "reserv agend program apart apunt",
    "cancel": "cancel anul",
    "change": "cambi modific actualiz reprogram reagend renov",
    "send": "envi mand reenvi",
    "pay": "pag cobr abon carg",
    "refund": "reembols",
    "order": "compr encarg orden",
    "submit": "registr present solicit",
    "create": "agreg guard",
    "remove": "elimin borr quit",
    "start": "activ desbloque",
    "stop": "bloque desactiv",
    OTHER: "confirm realiz proces complet tramit efectu cre gestion finaliz",
}
_PORTUGUESE = {
    "book": "reserv agend marc",
    "cancel": "cancel anul desmarc",
    "change": "alter mud atualiz remarc reagend troc renov",
    "send": "envi mand reenvi encaminh",
    "pay": "pag cobr debit",
    "refund": "reembols estorn",
    "order": "compr encomend",
    "submit": "registr regist solicit",
    "create": "adicion salv cadastr",
    "remove": "apag elimin",
    "start": "ativ desbloque",
    "stop": "bloque desativ",
    OTHER: "confirm realiz process efetu cri finaliz",
}
_ITALIAN = {
    "book": "prenot fiss riserv programm",
    "cancel": "annull cancell",
    "change": "modific cambi spost aggiorn riprogramm rinnov",
    "send": "invi mand inoltr",
    "pay": "pag addebit",
    "refund": "rimbors accredit",
    "order": "ordin acquist compr",
    "submit": "registr present",
    "create": "salv",
    "remove": "elimin",
    "start": "attiv sblocc",
    "stop": "blocc disattiv",
    OTHER: "conferm effettu complet elabor cre",
}
_FRENCH = {
    "book": "réserv programm planifi fix",
    "cancel": "annul résili",
    "change": "modifi chang déplac report décal reprogramm renouvel",
    "send": "envoy renvoy expédi",
    "pay": "pay régl débit prélev",
    "refund": "rembours crédit",
    "order": "command achet",
    "submit": "enregistr dépos",
    "create": "ajout",
    "remove": "supprim retir",
    "start": "activ débloqu",
    "stop": "bloqu désactiv",
    OTHER: "confirm effectu valid trait cré pass finalis",
}

SPANISH = Grammar(
    participles=_forms(_SPANISH, "ado ada ados adas")
    | _forms(
        {OTHER: "hech emitid transferid", "create": "añadid", "change": "movid", "refund": "devuelt"},
        "o a os as",
    ),
    own_past=_forms(_SPANISH, "é")
    | by_word(
        {OTHER: "hice realicé finalicé transferí", "change": "actualicé modifiqué moví", "pay": "pagué"}
    )
    | by_word({"create": "agregué añadí"}),
    impersonal_past=_forms(_SPANISH, "ó aron") | by_word({OTHER: "hizo"}),
    infinitives=_forms(_SPANISH, "ar arle arla arlo arme arte"),
    own=word_set("he hemos"),
    perfect=word_set("ha han sido quedó quedaron quedado fue fueron"),
    state=word_set("está están estás queda quedan tiene tienes"),
    between=word_set(
        "ya ahora todo correctamente exitosamente usted debidamente su tu una la cita mesa reserva"
    ),
    negations=word_set("no nunca tampoco ni ninguna ningún nada"),
    conditions=word_set("si cuando cuanto vez hasta antes después dijo dice"),
    unreal=word_set("habría haya hubiera puede podría debe será va"),
    theirs=word_set("su sus tu tus le te usted"),
)
PORTUGUESE = Grammar(
    participles=_forms(_PORTUGUESE, "ado ada ados adas")
    | _forms(
        {OTHER: "feit concluíd emitid transferid", "pay": "pag", "remove": "removid excluíd"}, "o a os as"
    ),
    own_past=_forms(_PORTUGUESE, "ei")
    | by_word({"book": "marquei", "change": "remarquei troquei", "cancel": "desmarquei", "pay": "paguei"})
    | by_word({OTHER: "fiz transferi"}),
    infinitives=_forms(_PORTUGUESE, "ar"),
    own=word_set("deixei"),
    perfect=word_set("foi foram ficou ficaram"),
    state=word_set("está estão fica ficam tá"),
    between=word_set("já agora tudo devidamente corretamente"),
    negations=word_set("não nunca nem nenhum nenhuma nada"),
    conditions=word_set("se quando assim caso até antes depois disse"),
    unreal=word_set("teria tenha pode poderia deve será vai"),
    theirs=word_set("seu sua seus suas teu tua lhe você senhor senhora"),
)
ITALIAN = Grammar(
    participles=_forms(_ITALIAN, "ato ata ati ate")
    | _forms({OTHER: "fatt eseguit emess trasferit", "send": "spedit", "cancel": "disdett"}, "o a i e")
    | _forms({"create": "aggiunt inserit", "remove": "rimoss"}, "o a i e"),
    infinitives=_forms(_ITALIAN, "are arle arla arlo"),
    own=word_set("ho abbiamo"),
    perfect=word_set("stato stata stati state"),
    state=word_set("è sono risulta"),
    between=word_set("già ora appena tutto correttamente regolarmente anche adesso quindi"),
    negations=word_set("non mai nessun nessuna niente nulla"),
    conditions=word_set("se quando volta finché prima dopo detto"),
    unreal=word_set("sarà sarebbe sia fosse può potrebbe deve verrà"),
    theirs=word_set("suo sua suoi sue tuo tua le ti lei vostro vostra"),
)
FRENCH = Grammar(
    participles=_forms(_FRENCH, "é ée és ées e")
    | _forms({OTHER: "fait pris", "send": "transmis", "submit": "soumis"}, "e es")
    | by_word({OTHER: "fait pris émis", "send": "transmis", "submit": "soumis", "change": "mis mise"}),
    infinitives=_forms(_FRENCH, "er"),
    own=word_set("ai avons"),
    perfect=word_set("été ete"),
    state=word_set("est sont êtes voilà"),
    between=word_set(
        "bien déjà maintenant désormais tout donc aussi également correctement pas jamais encore"
    ),
    negations=word_set("ne n pas jamais aucun aucune rien"),
    conditions=word_set("si s quand lorsque dès fois avant après dit"),
    unreal=word_set("aura aurait ait sera serait soit peut pourrait doit"),
    theirs=word_set("votre vos vous ton ta"),
)
GERMAN = Grammar(
    participles=by_word(
        {
            "book": "gebucht reserviert vereinbart eingetragen eingeplant angemeldet",
            "cancel": "storniert abgesagt gekündigt annulliert",
            "change": "geändert verschoben umgebucht aktualisiert verlegt angepasst verlängert zurückgesetzt",
            "send": "gesendet geschickt verschickt versendet versandt zugeschickt zugesendet gesandt",
            "pay": "bezahlt gezahlt überwiesen abgebucht beglichen",
            "refund": "erstattet zurückerstattet gutgeschrieben",
            "order": "bestellt gekauft",
            "submit": "eingereicht gemeldet registriert beantragt weitergeleitet",
            "create": "hinzugefügt gespeichert",
            "remove": "gelöscht entfernt",
            "start": "aktiviert freigeschaltet entsperrt",
            "stop": "gesperrt deaktiviert",
            OTHER: "bestätigt abgeschlossen durchgeführt ausgeführt erstellt angelegt aufgegeben veranlasst "
            "vorgenommen erledigt erfolgt eingerichtet",
        }
    ),
    infinitives=by_word(
        {
            "book": "buchen reservieren vereinbaren",
            "cancel": "stornieren absagen kündigen",
            "change": "ändern verschieben umbuchen",
            "send": "senden schicken",
            "pay": "bezahlen überweisen",
            "order": "bestellen kaufen",
        }
    ),
    own=word_set("habe hab haben"),
    perfect=word_set("wurde wurden"),
    state=word_set("ist sind"),
    between=None,
    negations=word_set("nicht nie kein keine keinen nichts"),
    conditions=word_set("wenn sobald falls ob bevor nachdem sofern"),
    unreal=word_set("wird werden hätte kann könnte konnte soll muss möchten sein"),
    theirs=word_set("ihr ihre ihren ihnen sie dein deine dich dir"),
)
GRAMMARS = (SPANISH, PORTUGUESE, ITALIAN, FRENCH, GERMAN)

SUCCESSFULLY = word_set("éxito exitosamente correctamente sucesso successo correttamente succès erfolgreich")
STILL = word_set("sigue todavía ainda ancora toujours weiterhin")
BOTH = word_set("ambas ambos entrambi entrambe beide")
NO_ROOM = word_set(
    "completamente totalmente complètement entièrement komplett voll leider lamentablemente "
    "desafortunadamente purtroppo malheureusement infelizmente horario hora orario créneau otro otra "
    "outro altro autre anderweitig anderem jemand bereits schon"
)
AND = word_set("y e et und pero mas ma mais aber")
