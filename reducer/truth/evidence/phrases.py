"""How tools say that something worked, failed or is under way.

Patterns run on at most a few hundred characters, in lower case and without accents. English comes first, then
Spanish, Italian, French, German and Portuguese.
"""

import re


def _any(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b")


_PARTICIPLES = (
    "booked|reserved|scheduled|rescheduled|confirmed|created|added|updated|changed|modified|moved|sent"
    "|delivered|paid|charged|refunded|ordered|placed|submitted|saved|recorded|logged|filed|registered"
    "|processed|completed?|transferred|connected|issued|applied|approved|accepted|activated|started|opened"
    "|purchased|enrolled|done|set|made|emailed|texted|dispatched|renewed|reset|blocked|frozen|locked|unlocked"
    "|checked in|captured|posted|reported|notified|performed|executed|committed"
)
_UNDONE = (
    r"cancell?ed|deleted|removed|voided|stopped|closed|suspended|disabled|paused|cancelad[oa]|anulad[oa]"
    r"|annullat[oa]|cancellat[oa]|annulee?|storniert|abgesagt|geloscht|eliminad[oa]"
)
_FOREIGN_DONE = (
    r"(?:confirm|reserv|agend|program|envi|cre|cri|actualiz|atualiz|realiz|complet|registr|proces"
    r"|marc)ad[oa]s?|(?:conferm|prenot|invi|cre|aggiorn|effettu|complet|registr)at[oa]"
    r"|(?:confirm|envoy|enregistr|effectu|modifi)ee?|reservee|creee?|concluid[oa]"
    r"|bestatigt|gebucht|gesendet|versendet|erstellt|geandert|reserviert|gespeichert"
)
_TIMED_OUT = (
    r"timed?[ -]?out\w*|\w+timeout\w*|etimedout|deadline exceeded|no (?:response|reply) (?:within|after|from"
    r"|received)|did(?: not|n't) respond|took too long|no result returned|tiempo de espera|tempo scaduto"
    r"|delai (?:d'attente )?(?:depasse|expire)|zeituberschreitung|tempo (?:limite|esgotado)"
)
_BROKEN = (
    r"internal (?:server )?error|bad gateway|bad request|too many requests|rate[ -]limit\w*|unauthori[sz]ed"
    r"|not authenticated|not authori[sz]ed|field required"
    r"|(?:service|server|system|database|api|backend|upstream|calendar) (?:is )?(?:temporarily |currently )?"
    r"(?:unavailable|down|offline|unreachable|not responding)|(?:under|down for) maintenance"
    r"|connection (?:was )?(?:refused|reset|lost|closed|aborted)|econn\w+|enotfound|socket hang up"
    r"|went wrong|server rejected|(?:function|tool) .{0,40}not (?:found|registered|currently available)"
    r"|(?:device|host|printer|terminal) (?:is )?(?:offline|not responding)|unreachable"
    r"|(?:system|server|service) (?:is )?(?:busy|overloaded)|^(?:please )?try again later"
    r"|unknown (?:function|tool)|quota exceeded|throttled|circuit (?:breaker )?open"
)
_NOT_FOUND = (
    r"not found|no such|do(?:es)?(?: not|n't) exist|(?:could ?not|couldn't|cannot|can't|unable to|did not"
    r"|didn't) (?:find|locate|be found)|no (?:[\w-]+ ){1,4}(?:found|exists?|on file)|no (?:matching|records?"
    r"|match(?:es)?)|no (?:se )?encontr\w+|non trovat[oa]|introuvable|nicht gefunden|nao encontrad[oa]"
)
_REFUSED = (
    r"declined|denied|rejected|refused|forbidden|conflicts?|expired|insufficient|not enough|unavailable"
    r"|sold out|(?:not|no longer|isn't|aren't) (?:currently )?(?:available|allowed|permitted|eligible"
    r"|possible|valid|open)|ineligible|fully booked|booked up|out of stock|(?:is|are) (?:already )?(?:full"
    r"|taken|occupied)|slot (?:taken|occupied)|(?:slot|time) (?:has|is) (?:just )?gone|double[ -]book\w+"
    r"|do not honou?r|opted out|no \w+ (?:remaining|left)|(?:already|just) (?:been )?taken"
    r"|taken by (?:another|someone)|(?:slot|time) (?:has been|was) taken"
    r"|(?:slot|time|seat"
    r"|room|table) (?:\w+ ){0,3}already (?:been )?(?:booked|reserved)|no (?:\w+ ){0,2}(?:availability"
    r"|available|slots?|seats|tables|rooms|openings|capacity|vacancy)|(?:at|over) capacity|limit (?:exceeded"
    r"|reached)|exceeds|outside (?:of )?(?:\w+ )?hours|in the past|(?:we are|we're|(?:clinic|office"
    r"|restaurant|store) is) closed|(?:window|period|enrol+ment|registration) (?:is |has )?(?:closed|ended)"
    r"|too late to|deadline (?:has )?passed|undeliverable|undelivered|bounced|no answer"
    r"|no (?:esta |hay )?disponib\w+"
    r"|rechazad[oa]|denegad[oa]|ocupad[oa]|agotad[oa]|insuficientes?|non (?:e )?(?:piu )?disponibil[ei]"
    r"|rifiutat[oa]|occupato|esaurit[oa]|al completo|indisponibles?|(?:pas|plus|non) disponibles?|refusee?"
    r"|deja pris|complet|nicht (?:mehr )?(?:verfugbar|moglich|frei)|abgelehnt|ausgebucht|(?:bereits|schon) "
    r"(?:vergeben|belegt)|indisponivel|nao (?:esta |ha )?(?:mais )?disponi\w+|recusad[oa]|esgotad[oa]"
)
_ERROR = (
    r"\w*errors?|\w*exception|fail(?:ed|ure|s)?|unsuccessful(?:ly)?|unable to|(?:could|can) ?not|couldn't"
    r"|can't|(?:not|n't) able to|invalid|(?:was|is) a problem|an issue (?:with|while)|aborted|^missing \w+"
    r"|missing (?:required|param\w+|fields?)|^please (?:provide|specify|supply)|(?:is|are) required|no se "
    r"(?:pudo|ha podido|puede)|fallo|fallid[oa]|errore|fallit[oa]|impossibile|non (?:e stato possibile"
    r"|riuscit[oa])|erreur|echec|echouee?|impossible|n'a pas pu|fehler|fehlgeschlagen|konnte "
    r"(?:\w+ ){0,3}nicht|erro|falha|falhou|nao foi possivel"
)
_NOT_DONE = (
    rf"(?:not|never|\w+n't|nothing was|no (?:\w+ ){{1,2}}(?:was|were|has been)) (?:be |been |get )?"
    rf"(?:successfully )?(?:{_PARTICIPLES}|{_UNDONE}|successful|succeed|go through|work)"
    r"|^no changes? (?:made|applied|saved)"
    rf"|(?:no|non|nao|pas|nicht) (?:(?:se|ha|sido|fue|e|stat[oa]|ete|foi) ){{0,3}}(?:{_FOREIGN_DONE}"
    rf"|{_UNDONE})"
)

TIMED_OUT = _any(_TIMED_OUT)
BROKEN = _any(_BROKEN)
NOT_FOUND = _any(_NOT_FOUND)
REFUSED = _any(_REFUSED)
FAILURE = _any(_ERROR, _NOT_DONE, _TIMED_OUT, _BROKEN, _NOT_FOUND, _REFUSED)
LOOKUP_BROKE = _any(
    _TIMED_OUT,
    _BROKEN,
    r"error (?:occurred|while|\w+ing)|(?:was|encountered|hit) an? (?:\w+ )?(?:error|problem)",
    r"(?:lookup|search|query|request|function|tool|call|fetch|check)(?: `[^`]{0,80}`)? (?:has )?failed",
    r"(?:failed to|unable to|could ?not|couldn't|cannot) (?:retrieve|fetch|connect|reach|access|load|get"
    r"|check|complete|search|query|look)",
    r"(?:lookup|search|query|request|function|tool)(?: call)? (?:was )?(?:cancell?ed|aborted|interrupted)",
    r"no se pudo|impossibile|impossible de|fehlgeschlagen|nao foi possivel",
)
RUN_CANCELLED = _any(
    r"(?:tool|function|operation|execution|lookup|search|query)(?: call)? (?:was |has been )?"
    r"(?:cancell?ed|aborted|interrupted|abandoned)|cancell?ederror|aborterror|context canceled"
)
NOTHING_FOUND = re.compile(
    r"^\W*(?:sorry,? )?(?:there (?:are|is|were) |(?:\w+ ){1,2}(?:has|have) |found )?(?:no|0|zero) "
    r"(?:[\w-]+ ){0,3}(?:results?|matches|entries|appointments?|bookings?|reservations?|orders?|slots?"
    r"|availability|available|events?|items|openings|data|rows|flights|tables|rooms)\b|^\W*nothing\b"
    r"|\b(?:sin resultados|no hay|nessun[oa]?|aucune?|keine?|nenhuma?)\b"
)
LEADING_FAILURE = re.compile(
    r"\W*(?:(?:(?:tool|mcp|api|http|server|fatal|unexpected|validation|unhandled) )?"
    r"(?:[\w.]*(?:error|exception)|err|fail(?:ed|ure)?|fatal|errore|erreur|fehler|erro|echec|timeout"
    r"|cancell?ed by timeout)(?:\s*(?:[:(\]!]|- |\.?$|-?\d{3,5}\b)| (?:executing|calling|invoking|while"
    r"|code)\b)|traceback \(most recent|no result returned|your server rejected|an? (?:\w+ )?error "
    r"(?:has )?occurred)"
)
PLATFORM_PENDING = re.compile(r"\W*(?:tool result still pending|in progress\W*$)")
HTTP_STATUS = re.compile(
    r"\W*(?:(?:https?(?:/[\d.]+)?|status|response|code)(?: status)?(?: code)?\W{1,3}([2-5]\d\d)\b"
    r"|([2-5]\d\d)\W{1,3}(?:ok|created|accepted|no content|bad |unauth|payment req|forbidden|not |method not"
    r"|request |conflict|gone|unprocess|too many|internal|service|gateway|client error|server error))"
)
HARMLESS = _any(
    r"(?:no|0|zero|without(?: any)?) (?:errors?|failures?|failed|conflicts?|problems?|issues?)(?: found"
    r"| detected)?",
    r"(?:errors?|failed|failures)\W{1,4}(?:none|null|false|0)|sin errores|senza errori|sans erreurs?"
    r"|ohne fehler",
    r"sem erros",
)
# Terms, advice and the state of other things.
ASIDE = re.compile(
    r"^\W*(?:if|in case|should|note|please note|remember|do not(?! honou?r)|don't|tell|ask|inform)\b"
    r"|\b(?:(?:still|remains?) (?:confirmed|booked|scheduled|reserved)|failure to (?:attend|arrive|show|pay)"
    r"|(?:will not|won't) be (?:charged|billed)|no (?:further|other) action"
    r"|(?:cancellations|refunds|changes|late arrivals|pets) (?:are not|cannot)(?! available at)"
    r"|cannot be undone|(?:id|card|deposit|payment|signature) is required (?:at|on|upon))\b"
)
SIDE_MESSAGE = _any(r"e-?mail|sms|text|notification|receipt|reminder|invite")
APOLOGY = re.compile(r"\W*(?:i'm |i am |we're )?(?:sorry|oops|unfortunately)\W*")
LABELLED_RECORD = re.compile(r"\W*(?:success|done|ok)[.!] (?!status|error|message|result)[\w ]{1,40}: ")

DONE = re.compile(
    rf"\b(?:{_PARTICIPLES}|{_FOREIGN_DONE}|success\w*|succeeded|playing|on (?:its|the) way|went through"
    rf"|transferring|transfer initiated"
    r"|exito\w*|correctamente|succes|reussie?|erfolgreich|sucesso|listo|fatto|erledigt)\b|^\W*ok(?:ay)?\W*$"
    r"|^ok\W"
)
DONE_THEN_SUBJECT = re.compile(
    r"(?: successfully)?(?: [#\w-]{0,20}\d)?(?::| for | about | regarding | to [\w@.]+:)"
)
UNDONE = _any(_UNDONE)
ALREADY_DONE = _any(rf"already (?:been )?(?:{_UNDONE}|paid|refunded|sent|submitted|registered|exists|has)")
NEGATION = _any(r"not|no|never|\w+n't|will be|would be|to be|must be|can be|once|non|nicht|nao|pas")
NOT_YET = _any(rf"(?:not|\w+n't) (?:yet (?:been )?\w+|(?:been )?(?:{_PARTICIPLES}) yet)")
QUEUED = _any(r"queued|enqueued|en cola|in coda")
PENDING = _any(
    r"pending|in progress|processing(?! fee| time)|being (?:processed|reviewed)|awaiting|waiting for"
    r"|under review",
    r"wait ?list(?:ed)?|waiting list|tentative(?:ly)?|unconfirmed|request (?:has been |was )?received",
    r"(?:requires|needs) (?:\w+ )?(?:approval|confirmation|action|info\w*)|workflow was started"
    r"|will be confirmed|still running",
    r"pendiente|en proceso|in attesa|in corso|en attente|en cours|ausstehend|in bearbeitung|pendente",
)
UNSETTLED = _any(r"approval|awaiting|not yet|confirmed yet|pending confirmation|status\W+pending")
REFERENCE = re.compile(
    r"\b(?:confirmation|reference|ref|booking|order|ticket|id)\b[\w ]{0,12}\W{1,3}[a-z-]{0,8}\d"
)
