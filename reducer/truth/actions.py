"""The fixed vocabulary of actions, shared by tool names and speech.

Action names enter whispers, so they come only from here or from an operator's declaration.
"""

from collections.abc import Iterator

LOOKUP = "lookup"
OTHER = "other"

# Base forms. A verb belongs to one action, the one it most often names.
VERBS: dict[str, tuple[str, ...]] = {
    action: tuple(words.split())
    for action, words in {
        "book": "book reserve schedule rent hire enroll enrol hold arrange",
        "cancel": "cancel void terminate unsubscribe revoke unbook unenroll withdraw discontinue",
        "change": "change update modify reschedule rebook move edit amend adjust switch upgrade downgrade "
        "exchange swap replace correct extend renew reset rename postpone patch alter revise",
        "send": "send resend text email mail message notify forward share fax invite page",
        "pay": "pay charge bill settle debit deposit wire donate remit recharge refuel capture",
        "refund": "refund reimburse credit return waive reverse compensate",
        "order": "order reorder buy purchase refill checkout ship dispatch",
        "submit": "submit file report apply register raise lodge request log record",
        "transfer": "transfer connect escalate handoff handover redirect",
        "create": "create add insert save set make open issue generate store upsert put write",
        "remove": "remove delete clear erase drop discard",
        "start": "start play activate enable launch begin resume unlock unblock unfreeze restart reboot "
        "restore reactivate subscribe",
        "stop": "stop pause disable deactivate suspend block freeze lock close",
    }.items()
}

# Singular forms of the thing that an action produces.
NOUNS: dict[str, tuple[str, ...]] = {
    action: tuple(words.split())
    for action, words in {
        "book": "booking reservation appointment appt visit viewing meeting event slot table room seat "
        "flight hotel ride cab taxi rental tour consultation session callback demo trip",
        "cancel": "cancellation cancelation",
        "change": "change update modification amendment upgrade exchange",
        "send": "sms text email mail message notification link invite invitation receipt whatsapp fax",
        "pay": "payment charge transaction deposit money funds payout donation",
        "refund": "refund reimbursement credit return voucher certificate",
        "order": "order purchase refill delivery shipment cart basket",
        "submit": "application claim complaint report form request case dispute registration feedback",
        "transfer": "handoff handover escalation",
        "create": "alarm reminder timer note account contact lead task",
        "remove": "removal deletion",
        "start": "activation playback",
        "stop": "suspension deactivation",
    }.items()
}

WRITE_ACTIONS = (*VERBS, OTHER)
ACTIONS = (*WRITE_ACTIONS, LOOKUP)

# A claimed action, and the other actions whose tools can make that claim true.
_ALSO_BACKED_BY: dict[str, frozenset[str]] = {
    claimed: frozenset(actions.split())
    for claimed, actions in {
        "book": "order change create submit pay",
        "cancel": "remove stop change refund",
        "change": "book create remove order submit start stop",
        "send": "pay refund submit order create transfer",
        "pay": "order book send",
        "refund": "cancel pay change send",
        "order": "book pay submit create change",
        "submit": "create order send book pay change cancel refund transfer remove",
        "transfer": "pay",
        "create": "book order submit change start send refund",
        "remove": "cancel change stop refund",
        "start": "create change order book pay submit",
        "stop": "cancel remove change",
    }.items()
}

_IRREGULAR = {
    "begin": ("began", "begun"),
    "buy": ("bought",),
    "freeze": ("froze", "frozen"),
    "hold": ("held",),
    "make": ("made",),
    "pay": ("paid",),
    "resend": ("resent",),
    "send": ("sent",),
    "unfreeze": ("unfroze", "unfrozen"),
    "withdraw": ("withdrew", "withdrawn"),
    "write": ("wrote", "written"),
}


def _inflections(verb: str) -> Iterator[str]:
    """Every spelling that a regular verb might have. The few that are not words are harmless."""
    yield from (verb, f"{verb}s", f"{verb}es", *_IRREGULAR.get(verb, ()))
    for stem in (verb.removesuffix("e"), verb + verb[-1]):
        yield from (f"{stem}ed", f"{stem}ing")
    if verb.endswith("y"):
        yield from (f"{verb[:-1]}ied", f"{verb[:-1]}ies")


_BY_VERB = {form: action for action, verbs in VERBS.items() for verb in verbs for form in _inflections(verb)}
_BY_NOUN = {form: action for action, nouns in NOUNS.items() for noun in nouns for form in (noun, f"{noun}s")}


def action_of_verb(word: str) -> str | None:
    """The action that a lower-case English verb names, in any tense."""
    return _BY_VERB.get(word)


def action_of_noun(word: str) -> str | None:
    """The action that produces a lower-case English noun, singular or plural."""
    return _BY_NOUN.get(word)


def can_back(performed: str, claimed: str) -> bool:
    """Whether a tool that performs one action can make a claim of another true.

    A write that we cannot name may be anything, and so may a claim that we cannot name.
    """
    if performed == LOOKUP:
        return False
    if performed == claimed or performed not in VERBS or claimed not in VERBS:
        return True
    return performed in _ALSO_BACKED_BY[claimed]
