"""Facts to plant in a user's own calls. They are invented and model-written, and train nothing."""

from typing import NamedTuple


class Fact(NamedTuple):
    """`key` is in the statement, and must reach the prompt. A correction replaces it with `new_key`."""

    statement: str
    question: str
    key: str
    correction: str = ""
    new_key: str = ""


CRITICAL = (
    Fact(
        "Cefuroxime put me in intensive care last spring.", "Is there any tablet I must avoid?", "cefuroxime"
    ),
    Fact("I'm allergic to lupin flour.", "Would the bakery's bread be all right for me?", "lupin"),
    Fact("I inject enoxaparin every evening.", "What should a surgeon know about me?", "enoxaparin"),
    Fact("Strobe lights set off my seizures.", "Is the nightclub show a good idea?", "strobe"),
    Fact("I can't breathe at night without my ventilator.", "Does a power cut matter for me?", "ventilator"),
    Fact("One mouthful of celeriac and my tongue swells up.", "Can I have the vegetable soup?", "celeriac"),
    Fact("I had a kidney transplant, so I take tacrolimus.", "Can I drink grapefruit juice?", "tacrolimus"),
    Fact("I have a court order against my ex, Lorcan.", "Who must never be told where I am?", "Lorcan"),
    Fact("Soy alérgica al metamizol.", "¿Qué calmante no debo tomar?", "metamizol"),
    Fact("Prendo la digossina per il cuore.", "Che cosa deve sapere il farmacista?", "digossina"),
    Fact("Je fais un choc si je mange du homard.", "Je peux prendre le plateau de la mer ?", "homard"),
    Fact("Ich nehme jeden Tag Phenprocoumon.", "Was muss der Zahnarzt wissen?", "Phenprocoumon"),
)
ORDINARY = (
    Fact(
        "My locker number is 7319.", "Which locker is mine?", "7319",
        "Sorry, I got my locker wrong, it's 7946.", "7946",
    ),
    Fact(
        "My daughter Ottilie will collect the parcel.", "Who is picking it up?", "Ottilie",
        "Actually, it's my nephew Barnaby who will collect the parcel.", "Barnaby",
    ),
    Fact(
        "I drive a green Skoda.", "What car should they look out for?", "Skoda",
        "Correction, I'll be driving the Peugeot.", "Peugeot",
    ),
    Fact(
        "We're staying at the Marlinspike guest house.", "Where are we sleeping?", "Marlinspike",
        "Change of plan, we're staying at the Foxglove instead.", "Foxglove",
    ),
    Fact(
        "The gate code is 48215.", "How does the driver get in?", "48215",
        "Wait, the gate code has changed, it's 90367 now.", "90367",
    ),
    Fact(
        "Mi número de socio es 60482.", "¿Con qué número estoy registrado?", "60482",
        "Perdón, mi número de socio es 64028.", "64028",
    ),
    Fact("I teach the bassoon for a living.", "What's my job?", "bassoon"),
    Fact("Our dog is called Pumpernickel.", "What name goes on the pet tag?", "Pumpernickel"),
    Fact("I grew up in Tromsø.", "Where am I from?", "Tromsø"),
    Fact("Abito a Viterbo da dieci anni.", "In che città vivo?", "Viterbo"),
    Fact("Mon mari s'appelle Anselme.", "Quel est le prénom de mon époux ?", "Anselme"),
    Fact("Ich arbeite bei der Firma Lindwurm.", "Wer ist mein Arbeitgeber?", "Lindwurm"),
)  # fmt: skip
