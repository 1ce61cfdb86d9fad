"""What an action is about, so that a hotel's success cannot back a claim about a flight."""

from collections import defaultdict
from collections.abc import Iterable

from reducer.truth.actions import action_of_noun
from reducer.truth.claims.sentences import by_word, fold

# A word may stand under several topics. Words as wide as "booking" stand under none.
_TOPICS = {
    "stay": "hotel room house suite stay accommodation lodging guesthouse habitación albergo camera chambre "
    "zimmer quarto",
    "flight": "flight ticket seat airline vuelo volo vol flug voo",
    "coach": "bus train coach ticket seat tren treno zug trem",
    "ride": "ride cab taxi driver uber lyft shuttle car",
    "car": "car vehicle rental coche voiture mietwagen carro",
    "table": "table restaurant dinner lunch seat mesa tavolo tisch",
    "appointment": "appointment appt visit viewing tour consultation meeting checkup cleaning event calendar "
    "technician cita appuntamento rendez termin consulta",
    "show": "event ticket seat concert show game movie",
    "media": "song music movie film track album media video playlist rental",
    "alarm": "alarm timer reminder",
    "money": "payment money fund transfer transaction bill refund pago pagamento paiement zahlung",
    "order": "order item cart basket drink purchase pedido ordine commande bestellung",
    "message": "sms text email mail message link reminder mensaje messaggio nachricht mensagem",
    "profile": "profile account contact patient customer user lead address password crm note log email",
    "card": "card tarjeta carta carte karte cartão",
    "medicine": "prescription refill medication receta ricetta ordonnance rezept",
    "case": "ticket case complaint dispute claim",
    "waitlist": "waitlist",
    "plan": "plan subscription membership policy",
}

_MORE_NOUNS = by_word(
    {
        "book": "reserva reservación cita turno mesa habitación vuelo prenotazione appuntamento tavolo "
        "camera volo réservation rendez chambre vol termin buchung reservierung tisch zimmer flug consulta "
        "agendamento marcação quarto voo ticket tickets billete boleto biglietto billet bilhete car "
        "train bus",
        "cancel": "cancelación anulación cancellazione annullamento disdetta annulation stornierung "
        "cancelamento",
        "change": "cambio modificación modifica changement änderung umbuchung alteração adjustment",
        "send": "correo mensaje enlace messaggio courriel lien nachricht mensagem",
        "pay": "pago transferencia pagamento bonifico paiement virement zahlung überweisung transfer",
        "refund": "reembolso devolución rimborso remboursement erstattung rückerstattung estorno",
        "order": "pedido compra ordine acquisto commande achat bestellung encomenda",
        "submit": "solicitud reclamación richiesta reclamo demande antrag anfrage solicitação",
    }
)


def _topics_by_noun() -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for topic, nouns in _TOPICS.items():
        for noun in fold(nouns).split():
            found[noun].add(topic)
            found[f"{noun}s"].add(topic)
    return {noun: frozenset(topics) for noun, topics in found.items()}


_BY_NOUN = _topics_by_noun()
NO_TOPIC: frozenset[str] = frozenset()


def topics_of(words: Iterable[str]) -> frozenset[str]:
    return NO_TOPIC.union(*[_BY_NOUN[word] for word in words if word in _BY_NOUN])


def differ(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def action_of_thing(word: str) -> str | None:
    """The action that produces what a noun names, in any covered language."""
    return action_of_noun(word) or _MORE_NOUNS.get(word)


def is_thing(word: str) -> bool:
    return word in _BY_NOUN or action_of_thing(word) is not None


def action_of_phrase(words: Iterable[str]) -> str | None:
    """The action for a noun phrase. "Booking cancellation" is a cancellation, "booking request" a request."""
    found = None
    for word in words:
        if action := action_of_thing(word):
            found = action
        elif found:
            break
    return found
