"""Words that say what a nearby number is. All patterns read folded text."""

import re
from collections.abc import Iterator
from typing import Literal

from reducer.redaction.months import FULL_MONTHS

# `card`: one has been mentioned. `number` and `code`: that part of it is being asked for or read out.
Topic = Literal["none", "card", "number", "code"]
Cue = Literal["card", "number", "code", "other", "detail"]

CARD_MASK = "[card number]"
PIECE_MASK = "[card digits]"
CODE_MASK = "[security code]"
DOUBT_MASK = "[digits]"

_NOT_PAYMENT = (
    r"(?:insurance|health|medical|medicare|medicaid|member(?:ship)?|loyalty|rewards?|gift|library|id|identity"
    r"|sim|green|report|key)[ _-]?cards?(?:[ _-]?(?:number|no))?"
    r"|(?:numero (?:de|della|do) (?:\w{1,5} )?)?(?:tarjeta|carta|carte|cartao) (?:de |di |d'|do )?"
    r"(?:sanitaria|salud|seguro|regalo|identita|identite|imbarco|fedelta|fidelite|vitale|cadeau"
    r"|saude|cidadao|sus)"
)
_CODE = (
    r"cv[vc]2?|c[ .]v[ .][vc]|cv2|security[ _-]?(?:code|number|digits)|(?:3|three)[ -]digit code"
    r"|card[ _]verification[ _](?:code|value|number)"
    r"|(?:digits|numbers|code) (?:on|from) the back|back of (?:the|your|my) card"
    r"|codigo de (?:seguridad|seguranca)|codice di sicurezza|cryptogramme|code de securite"
    r"|sicherheitscode|(?:karten)?pruf(?:nummer|ziffer)"
)
_NUMBER = (
    r"(?:(?:credit|debit)[ _-]?)?card'?s?[ _-]?(?:numbers?|num|no|details|digits|info(?:rmation)?)"
    r"|cc[ _-]?num(?:ber)?|long number|(?:16|sixteen)[ -]digits?"
    r"|(?:number|digits) (?:on|of|from|across) (?:the front of )?(?:the|your|my|that) (?:\w{1,8} )?card"
    r"|read (?:\w{1,4} ){1,3}card|(?:visa|mastercard|amex) number"
    r"|(?:numeros?|digitos|datos|dados|dati|cifre|chiffres) (?:de|della|do) (?:\w{1,5} ){0,2}"
    r"(?:tarjeta|carta|carte|cartao)(?: (?:de|di) (?:credito?|debito?)| bancaire| bleue)?"
    r"|(?:kredit)?karten(?:nummer|daten)|nummer (?:der|ihrer|meiner|deiner) (?:kredit)?karte"
)
_CARD = r"cards?|visa|master ?card|amex|american express|tarjeta|carta|carte|cartao|(?:kredit)?karte"
# Parts of a card's details that may be kept.
_DETAIL = (
    r"end(?:s|ing)(?: in| with)?|last[ _]?(?:four|4)|exp|expir\w{1,6}|valid (?:until|thru|through)"
    r"|termina\w{0,3}|ultim[oe]s? (?:cuatro|quattro|quatro|4)|derniers|endet|letzten"
    r"|caduc\w{1,5}|venc\w{1,8}|scad\w{1,5}|validade|gultig|ablauf\w{0,5}"
)
_OTHER = (
    r"(?:tele)?phone|mobile|cell|fax|call(?:back)?|reach|contact|reference|ref|booking|reservation"
    r"|confirmation|order|invoice|ticket|account|policy|member|patient|id|tracking|flight|room|extension|zip"
    r"|post ?code|postal|address|birth|born|date|year|total|amount|price|cost|costs|fee|balance|refund"
    r"|charged?|how many|what time|telefon\w{0,7}|movil|celular|cellulare|portable|handy\w{0,6}|referencia"
    r"|riferimento|referenz\w{0,6}|reserva|prenotazione|buchung\w{0,7}|pedido|ordine|commande|bestell\w{1,9}"
    r"|direccion|indirizzo|adresse|endereco|cap|cep|postleitzahl|fecha|data|datum|importe|importo|totale"
    r"|montant|betrag|valor"
)
_CUE = re.compile(
    r"(?P<mask>\[(?:card number|card digits|security code)\])"
    rf"|(?<![a-z])(?:(?P<unrelated>{_NOT_PAYMENT})|(?P<code>{_CODE})|(?P<number>{_NUMBER})|(?P<card>{_CARD})"
    rf"|(?P<detail>{_DETAIL})|(?P<other>{_OTHER}))(?![a-z])"
)
_KINDS: dict[str | None, Cue] = {
    "unrelated": "other",
    "code": "code",
    "number": "number",
    "card": "card",
    "detail": "detail",
    "other": "other",
}
# Every cue about a card holds one of these, and looking for them is far quicker than the patterns.
_STEMS = (
    *("card", "cart", "kart", "tarjeta", "visa", "amex", "n express", "cv", "c v ", "c.v.", "ccnum"),
    *("cc num", "cc_", "cc-", "securit", "segur", "sicur", "sicherheit", "crypto", "pruf", "the back"),
    *("long number", "digit"),
)

_MONTHS = "|".join(FULL_MONTHS)
UNIT_AFTER = re.compile(
    r"[ -]?(?:[$€£%]|(?:dollars?|bucks|cents?|pounds?|euros?|dolares|dollari|pesos|reais|francs?|usd|eur|gbp"
    r"|points|miles|percent|digits?|digitos|cifre|chiffres|ziffern|seconds?|minutes?|hours?|days?|nights?"
    r"|weeks?|months?|years?|people|guests|[ap]\.?m|o'clock|uhr|heures?|horas?|street|avenue|road)(?![a-z]))"
)
# A currency, a dialling code, the stars before a card's last four digits, or a month.
SIGN_BEFORE = re.compile(
    rf"(?:[$€£] ?|(?<![a-z\d])\+|[*•x]{{2}}[ -]?|\b(?:{_MONTHS})(?: de| \d\d?(?:st|nd|rd|th))?,? )$"
)
CODE_BEFORE = re.compile(r"(?<![a-z])(?<!zip )(?<!post )(?:code|codigo|codice)(?: is| es| e| est| ist)?:? $")
SOME_CODE = re.compile(r"(?<![a-z])(?:code|codigo|codice)(?![a-z])")
CODE_AFTER = re.compile(rf",? (?:is|for|as) (?:the|my) (?:{_CODE})| on the back")
GO_ON = re.compile(
    r"(?<![a-z])(?:next|rest|remaining|continue|go on|ahead|repeat|again|ready|then|after|digits|four|correct"
    r"|right|there|siguientes?|resto|repetir|luego|prossim[ei]|poi|ripetere|suite|suivants|ensuite|repeter"
    r"|weiter|nachsten|dann|wiederholen|proximos|depois)(?![a-z])"
)


def may_hold_card_cues(folded: str) -> bool:
    return any(map(folded.__contains__, _STEMS))


def find_cues(folded: str) -> Iterator[tuple[Cue, int]]:
    """Each cue with the offset of its end. Our own masks are not cues."""
    for found in _CUE.finditer(folded):
        if found.lastgroup in _KINDS:
            yield _KINDS[found.lastgroup], found.end()
