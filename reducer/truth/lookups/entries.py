"""An entry that no lookup returned, and "no record" when no lookup said so."""

import re

from reducer.findings import Finding
from reducer.truth.lookups.scene import Scene, has_content

_ENTRY = (
    r"(?:appointments?|bookings?|reservations?|orders?|accounts?|records?|prescriptions?|tickets?|claims?"
    r"|policy|profile|visits?|payments?|openings?|slots?|availability|flights?|tables?|rooms?|results?"
    r"|matches)"
)
_FOUND = re.compile(
    rf"\b(?:(?:i|we)(?:'ve| have)? (?:found|located|pulled up)|i (?:can |do )?see|i'm (?:seeing|showing)"
    rf"|you(?: do)? have|you've got|(?:we|i)(?: do)? have|there(?:'s| is| are)) (?:an?|your|one|two|three"
    rf"|four|five|\d+|some|several) (?:[\w'-]+ ){{0,3}}{_ENTRY}\b|\byour (?:[\w-]+ ){{0,2}}{_ENTRY} (?:is "
    rf"(?:on|at|(?:scheduled|set) for)|has shipped)\b"
    r"|\b(?:he encontrado|encontre|tiene una (?:cita|reserva)|ho trovato|ha (?:un appuntamento"
    r"|una prenotazione)|j'ai trouve|vous avez (?:un rendez-vous|une reservation)|sie haben (?:einen termin"
    r"|eine buchung)|habe (?:\w+ ){1,3}gefunden|encontrei|tem uma (?:consulta|reserva))\b"
)
_SLOT_WORDS = frozenset({"slot", "slots", "availability", "available", "openings", "times", "free"})
_OFFERS_TIME = re.compile(r"\b(?:available|(?:we|i|you) have)\b")
_QUALIFIED = re.compile(
    r"\b(?:no|not|none|nothing|never|\w+n't|dont|cant|cannot|unable|unfortunately|sorry|afraid|if|whether"
    r"|once|however|zero|do you|you (?:said|mentioned|say)|let me|i'll|i will|non|nessun\w*|ningun\w*|pas"
    r"|aucune?|nicht|kein\w*|nao)\b"
)
_NO_RECORD = re.compile(
    rf"\b(?:no (?:\w+ ){{0,2}}record|(?:there(?:'s| is| are)|you have|we have|i (?:see|have|found)|i'm "
    rf"(?:seeing|showing)) no (?:[\w-]+ ){{0,2}}{_ENTRY}|(?:don'?t|do not|doesn'?t|does not|not) (?:seem to "
    rf"|appear to )?(?:have|see|seeing|show|showing) (?:any|an?|your) (?:[\w-]+ ){{0,2}}{_ENTRY}|nothing "
    rf"(?:on file|on record|booked|scheduled|under)"
    r"|(?:not|n't) in (?:our|the) (?:system|records)|(?:could ?n[o']t|can'?t|cannot"
    r"|did ?n[o']t) find any record|no (?:hay|tiene|tenemos|consta|aparece) ningun\w*|non (?:risulta|c'e|ha"
    r"|abbiamo) (?:nessun|alcun)\w*|aucune? (?:trace|dossier|rendez-vous|reservation|commande)|keinen? "
    r"(?:eintrag|termin|buchung|bestellung)|nao (?:ha|tem|temos|consta) nenhum\w*)\b"
)
_OWNS_UP = re.compile(
    r"\b(?:error|trouble|problem\w*|issue|glitch|technical|down|timed? out|failed|interrupted|cancell?ed"
    r"|again|yet|if|right now|at the moment|unable to (?:check|access)|(?:n't|not) (?:check|access|load|reach"
    r"|mean|responding)|errore|erreur|fehler|erro)\b"
)


def invented_entry(scene: Scene) -> Finding | None:
    """The lookups came back empty or failed, and the agent read out an entry all the same."""
    if not scene.is_fresh or any(has_content(run) or run.result is None for run in scene.lookups):
        return None
    if any(run.outcome == "unknown" for run in scene.lookups) or _QUALIFIED.search(scene.words):
        return None
    details = [value for value in scene.stated if not value.aside]
    offers_time = _OFFERS_TIME.search(scene.words) and any(value.kind == "time" for value in details)
    # An empty list of events is a free calendar. Only an empty list of slots is a full one.
    lists_slots = any(not _SLOT_WORDS.isdisjoint(run.profile.words) for run in scene.lookups)
    if not (_FOUND.search(scene.words) or (offers_time and lists_slots)):
        return None
    if any(not source.run.profile.plumbing for source in scene.sources):
        # The entry may come from an earlier result, unless none of them has its time, date or price.
        if not details or any(not source.result.complete for source in scene.sources):
            return None
        if any(source.holds(value) for source in scene.sources for value in details):
            return None
    run = scene.lookups[0]
    is_empty = run.evidence is not None and run.evidence.empty
    return scene.finding("invented_entry", "lookup_empty" if is_empty else "lookup_failed", run)


def unfounded_no_record(scene: Scene) -> Finding | None:
    """A lookup that never finished shows nothing, and the agent said that there is nothing."""
    run = scene.lookups[0]
    causes = [each.evidence and each.evidence.cause for each in scene.lookups]
    if any(cause not in ("cancelled", "timed_out", "error") for cause in causes):
        return None
    if not _NO_RECORD.search(scene.words) or _OWNS_UP.search(scene.words):
        return None
    if any(other.name == run.name and other.outcome == "succeeded" for other in scene.earlier_runs):
        return None
    return scene.finding(
        "unfounded_no_record", "lookup_cancelled" if causes[0] == "cancelled" else "lookup_failed", run
    )
