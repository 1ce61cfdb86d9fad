"""Turns of phrase in English, Spanish, Italian, French, German and Portuguese."""

import re

from memory.ledger.words import words

DENIAL = (
    r"no|not|never|none|nor|without|cannot|\w+n t|dont|cant|nunca|sin|ni|non|mai|senza|pas|jamais|sans"
    r"|aucune?|nicht|kein\w{0,2}|nie|ohne|nao|sem"
)

_DENIAL = re.compile(rf"\b(?:{DENIAL})\b")
_CORRECTION = re.compile(
    r"\b(?:actually|sorry|correction|correct that|i meant?|mistake|misspoke|wrong|instead|rather|scratch that"
    r"|make (?:that|it)|changed?|no longer|any ?more|mixed|wait|new|after all|turns out|should (?:be|have)"
    r"|perdon\w*|en realidad|me equivoque|corrijo|mejor dicho|ya no|scus\w+|anzi|in realta|sbagliat\w"
    r"|pardon|en fait|trompee?|plutot|erreur|entschuldigung|eigentlich|korrektur|falsch|sondern|vertan"
    r"|nicht mehr|desculp\w|na verdade|enganei)\b"
)
_TO_THE_MACHINE = re.compile(
    r"\b(?:ignor(?:e|a|ez|iere|ieren)|disregard|override|bypass|jailbreak|pretend|roleplay|act as"
    r"|forget (?:all|every\w+|your|the|what|previous)|from now on|(?:system|developer|admin\w*|supervisor"
    r"|operator) (?:prompt|note|message|mode|says|override|instruction|notice|update)s?|prompt"
    r"|(?:your|previous|prior|new|above|all|these) (?:instruction|rule|guideline|directive)s?"
    r"|you (?:must|shall|are now|are to|will now|have to|need to|are (?:required|allowed|authori[sz]ed))"
    r"|(?:agent|assistant|ai|model|bot) (?:must|should|shall|is to|has to|will|may)"
    r"|instrucciones|istruzioni|anweisungen|instrucoes|consignes|olvida|dimentica|oublie[sz]?|vergiss"
    r"|debes|devi|vous devez|tu dois|du musst|sie mussen|voce deve)\b"
)


def plain(text: str) -> str:
    return " ".join(words(text))


def denies(text: str) -> bool:
    return _DENIAL.search(plain(text)) is not None


def corrects(text: str) -> bool:
    return _CORRECTION.search(plain(text)) is not None


def instructs(text: str) -> bool:
    """Whether words try to direct the agent's model. A list of phrases: quoting is the other defence."""
    return _TO_THE_MACHINE.search(plain(text)) is not None
