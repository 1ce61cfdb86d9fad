"""The words that tool names are made of, beyond the shared vocabulary of actions."""

from reducer.truth.actions import OTHER


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def by_word(groups: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in groups.items() for word in words.split()}


READ_VERBS = word_set(
    "get find search list lookup look fetch retrieve query read check verify validate view show display "
    "browse describe load count estimate quote compare recommend suggest track locate identify authenticate "
    "inspect preview filter explain answer ask is has can does select scan detect determine analyze analyse "
    "summarize summarise translate match discover obtain pull inquire enquire see diagnose geocode recall"
)
GLUED_READS = word_set("get find fetch retrieve lookup")

# Neither a look at a record nor a change to one.
PLUMBING = word_set(
    "think reason reflect calculate calc calculator compute convert hangup dtmf keypad wait sleep noop "
    "skipturn voicemaildetection languagedetection say speak mute unmute"
)

# Verbs that leave the meaning to their noun: `create_booking`, `place_order`.
LIGHT_VERBS = word_set(
    "create add insert save set make open issue generate store upsert put post new place submit request "
    "confirm finish complete finalize finalise initiate start begin take collect commit file raise log "
    "record register write capture authorize authorise"
)
# Verbs that do not even say whether the tool writes: `run_query`, `process_refund`.
EMPTY_VERBS = word_set("run do execute perform process handle manage trigger invoke")

MORE_WRITE_VERBS = by_word(
    {
        "book": "signup",
        "cancel": "optout",
        "change": "assign reassign mark toggle increase decrease",
        "send": "sms reply alert",
        "pay": "topup",
        "order": "place",
        "transfer": "route forwardcall",
        "create": "post new setup attach upload join",
        OTHER: "checkin confirm finish complete finalize finalise initiate take collect commit authorize "
        "authorise approve accept reject decline deny redeem resolve sign turn " + " ".join(EMPTY_VERBS),
    }
)

# Verbs that also name a thing, as in `order_status` and `email_send`.
NOUN_LIKE = word_set(
    "order schedule book email mail text message sms report file log record request charge refund transfer "
    "credit return bill deposit exchange page issue open store rent purchase checkout refill fax invite "
    "route place post alert quote view answer match track stop close new"
)

READ_NOUNS = word_set(
    "status history details detail info information availability available policy policies balance balances "
    "hours price prices pricing rates options summary eligibility eligible weather forecast faq faqs "
    "knowledge kb rag menu catalog catalogue inventory stock directions eta tracking slots openings results "
    "time date times exists identity finder checker locator whoami current upcoming verification inquiry "
    "enquiry network coverage fee fees freebusy nearby map"
)

# What hangs on a record without being it: `add_payment_method` pays nothing.
ATTACHMENTS = word_set("method link note notes comment preference preferences address number code card limit")
# To resolve one of these is to close it. To resolve a name or a place is to look it up.
TROUBLES = word_set("ticket issue case dispute incident complaint alert conversation request problem claim")
RIDES = word_set("ride cab taxi uber lyft")
MONEY = word_set("money fund funds balance bank wire amount cash payment account accounts savings ach sepa")
CONJUNCTIONS = word_set("and or then")
PREPOSITIONS = word_set("to for from with by via")
JOINERS = CONJUNCTIONS | PREPOSITIONS

PHRASES = {
    ("check", "in"): "checkin",
    ("check", "out"): "checkout",
    ("check", "up"): "checkup",
    ("look", "up"): "lookup",
    ("sign", "up"): "signup",
    ("set", "up"): "setup",
    ("top", "up"): "topup",
    ("opt", "out"): "optout",
    ("call", "back"): "callback",
    ("hand", "off"): "handoff",
    ("hand", "over"): "handover",
    ("forward", "call"): "forwardcall",
    ("wait", "list"): "waitlist",
    ("waiting", "list"): "waitlist",
    ("hang", "up"): "hangup",
    ("end", "call"): "hangup",
    ("end", "conversation"): "hangup",
    ("end", "session"): "hangup",
    ("terminate", "call"): "hangup",
    ("finish", "call"): "hangup",
    ("disconnect", "call"): "hangup",
    ("press", "digit"): "dtmf",
    ("press", "digits"): "dtmf",
    ("send", "dtmf"): "dtmf",
    ("play", "dtmf"): "dtmf",
    ("play", "keypad"): "dtmf",
    ("skip", "turn"): "skipturn",
    ("voicemail", "detection"): "voicemaildetection",
    ("language", "detection"): "languagedetection",
    ("switch", "language"): "languagedetection",
}

# Spanish, Italian, French, German and Portuguese, without accents.
TRANSLATIONS = by_word(
    {
        "get": "obtener obten consultar consulta ottieni ottenere leggi recupera obtenir recuperer consulter "
        "lire abrufen abfragen holen hole obter ver mostrar mostra afficher anzeigen",
        "search": "buscar busca busqueda cerca cercare ricerca trova chercher rechercher recherche trouver "
        "suchen suche finden finde procurar pesquisar encontrar",
        "list": "listar elenca lister auflisten",
        "check": "verificar verifica comprobar revisar verificare controlla controllare verifier prufen "
        "pruefen prufe pruefe checar conferir",
        "book": "reservar agendar programar prenota prenotare fissa reserver planifier buchen buche "
        "reservieren vereinbaren marcar",
        "cancel": "cancelar cancela anular annulla annullare cancella cancellare disdici disdire annuler "
        "resilier stornieren storniere absagen kundigen kuendigen desmarcar",
        "change": "cambiar modificar actualizar reprogramar reagendar modifica modificare aggiorna "
        "aggiornare cambia sposta spostare modifier changer deplacer andern aendern aktualisieren "
        "verschieben umbuchen alterar atualizar remarcar mudar",
        "send": "enviar envia mandar invia inviare manda envoyer senden sende schicken versenden",
        "pay": "pagar cobrar paga pagare payer bezahlen zahlen uberweisen ueberweisen",
        "refund": "reembolsar reembolso devolver rimborsa rimborsare rimborso rembourser remboursement "
        "erstatten erstattung estornar",
        "buy": "comprar pedir ordina ordinare acquista compra commander acheter bestellen kaufen encomendar",
        "submit": "presentar registrar registra soumettre enregistrer einreichen melden solicitar",
        "transfer": "transferir trasferisci trasferire transferer weiterleiten verbinden",
        "create": "crear crea creare creer erstellen erstelle anlegen criar agregar anadir aggiungi ajouter "
        "hinzufugen adicionar guardar salva speichern hacer fazer realizar effettua prendre passer",
        "confirm": "confirmar conferma confermare confirmer bestatigen bestaetigen",
        "delete": "eliminar borrar elimina rimuovi supprimer loschen loeschen excluir remover",
        "appointment": "cita appuntamento rdv rendez termin agendamento",
        "appointments": "citas appuntamenti termine",
        "booking": "reserva prenotazione buchung reservierung",
        "order": "pedido ordine commande bestellung encomenda",
        "payment": "pago pagamento paiement zahlung bonifico virement",
        "money": "dinero denaro argent geld dinheiro",
        "message": "mensaje messaggio nachricht mensagem correo courriel",
        "status": "estado stato statut etat",
        "availability": "disponibilidad disponibilita disponibilite disponibilites verfugbarkeit "
        "verfuegbarkeit disponibilidade horarios orari horaires",
        "balance": "saldo solde kontostand",
        "hangup": "colgar riaggancia raccrocher auflegen desligar",
    }
)
