"""Words that are nobody's name, in English, Spanish, Italian, French, German and Portuguese, folded."""

import re

from reducer.redaction.months import MONTHS
from reducer.redaction.number_words import VALUES
from reducer.truth.tool_words import word_set

# Scripts that are written without spaces.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")

HESITATIONS = word_set("uh uhh um umm uhm er erm ah eh em ehm euh ahm hm hmm mm oh")
# What an answer may open with, before the thing that was asked for.
LEAD_INS = HESITATIONS | word_set("""
    yes yeah yep yup sure ok okay so well right of course certainly absolutely hi hello hey no sorry it
    it's its is that that's this i i'm am my the name name's first last full be would will just and
    under for si claro vale es soy mi certo sono e il oui bien sur c'est moi ja naturlich das ist ich
    bin sim sou o""")
TITLES = word_set(
    "mr mrs ms miss mister senor senora senorita sr sra signor signora monsieur madame herr frau"
)
# They stand inside a name, and are no name alone.
PARTICLES = word_set("de del della la le di da do dos das du van von der den bin al el")

EVERYDAY = (
    LEAD_INS
    | TITLES
    | PARTICLES
    | word_set("""
    a about actually address after afternoon again ago all already also an any anything appointment are
    as at back because been before being birth book booked booking born but by bye call called calling
    can can't cancel cancelled change check come confirm confirmed correct could date day did didn't
    different do doctor does doesn't doing don't done dr email evening everyone fine from get give go
    going good goodbye got great had hang has have haven't he he's hear help her here him his hold how
    i'd i'll i've if in into isn't just know let let's like listed look looking ma'am madam many me mean
    minute minutes moment more morning much nah need never new next night none nope not nothing now
    number off old on only or other our out over pardon perfect place phone please probably rather really
    repeat reschedule same say second see she she's should sir some something speak speaking spell
    spelled spelt still stop sure surname take talk tell than thank thanks their them then there there's
    these they they're think those time to today tomorrow too trying unknown up us very wait want wanted
    was way we we're were what what's when where which who who's why with without won't wrong year years
    yet you you're your agent assistant human operator person representative manager supervisor somebody
    someone anyone nobody customer patient caller user client guest team support required missing
    invalid found null true false na am pm id dob zip ssn mrn code policy member account dot emergency
    urgent monday tuesday wednesday thursday friday saturday sunday english spanish french german
    italian portuguese afraid happy glad interested unable able available free busy ready sick allergic
    pregnant diabetic y con en por para que quiero necesito tengo gracias favor hola buenos buenas un
    una los las su me llamo nombre fecha naci numero pero como cita momento espere persona usted ed per
    che ho vorrei grazie buongiorno buonasera ciao mio nome nato nata data non chiamo et je j'ai suis
    pour avec merci bonjour bonsoir mon ma nom ne nee pas vous une les des est voudrais und mit fur
    danke bitte hallo guten tag mein meine geboren nicht nein habe mochte ein eine die sie aus hier com
    eu meu minha obrigado obrigada ola bom boa dia nao quero preciso nasci uma""")
    | VALUES.keys()
)

# Names that are also words. Once known, they are masked only where they are written as names.
ALSO_WORDS = MONTHS.keys() | word_set("""
    art bill bob brown buck chase chip cook dawn drew faith frank gene grace grant gray green guy hall
    hill hope hunter jack joy king lane long love mark max page park pat penny price ray rice rich rob
    rose sandy short small stone sue summer walker ward west white wood young black day bell best case
    rest church""")
BUSINESSES = word_set("""
    clinic dental medical health healthcare hospital pharmacy surgery practice center centre care bank
    insurance airlines airways hotel restaurant company group services service support office billing
    inc ltd llc clinica praxis cabinet studio""")
