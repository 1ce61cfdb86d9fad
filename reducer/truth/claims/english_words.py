"""The word classes of the English grammar."""

from reducer.truth.actions import action_of_verb
from reducer.truth.claims.sentences import PAUSE, by_word, word_set

SPEAKER = word_set("i we")
HAVE = word_set("have has had")
PRESENT = word_set("is are am")
PAST = word_set("was were")
MODALS = word_set("will would can could may might must shall should")
AUXILIARIES = HAVE | PRESENT | PAST | MODALS | word_set("be been being do does did")
NEGATIONS = word_set("not never")
NOBODY = word_set("no nothing none neither nobody nor")
DETERMINERS = word_set("your the a an that this those these both all another their his her our my each")
PRONOUNS = word_set("i we you it they he she everything there")
OBJECTS = DETERMINERS | word_set("you it them him everything one two three four")
PREPOSITIONS = word_set("for to from with at on in of by under into as about via through")
CONJUNCTIONS = word_set("and but so however though although because since while then plus")
CLAUSE_BREAKS = CONJUNCTIONS | {PAUSE}
INTERJECTIONS = word_set(
    "okay alright great perfect sure yes yep yeah good excellent wonderful awesome fine right well thanks "
    "congratulations congrats absolutely certainly lovely brilliant fantastic news oh"
)
ADVERBS = word_set(
    "successfully now just already all also both still officially indeed actually finally definitely "
    "fully completely currently automatically immediately safely securely properly correctly temporarily "
    "hereby permanently previously originally recently quickly certainly really totally instantly duly "
    "yet then almost nearly usually normally typically always often generally sometimes probably only "
    "partially re"
)
JUST_NOW = word_set("successfully now just hereby")
RECAP = word_set("already still remains remain earlier")
# Adverbs that turn a report of this action into a rule, a guess or history.
NOT_THIS_TIME = word_set(
    "almost nearly usually normally typically always often generally sometimes probably previously "
    "originally recently only"
)
CONDITIONS = word_set(
    "if once when whenever after before until till unless whether assuming provided suppose"
)

# Verbs whose object names the action: "made a booking", "processed the refund".
LIGHT = word_set(
    "made make making placed place placing completed complete completing processed process processing "
    "confirmed confirm finalized finalised finalize finalise done finished issued issue issuing created "
    "create creating set setting put putting initiated initiate arranged secured secure successful "
    "success accepted succeeded accomplished posted obtained generated handled sorted executed through "
    "taken entered approved"
)
# What `actions.VERBS` leaves out because no tool is named so.
_MORE_VERBS = by_word(
    {
        "book": "penciled pencilled slotted chartered signed",
        "cancel": "ended",
        "change": "pushed bumped shifted lowered increased reduced converted reassigned",
        "send": "texted emailed mailed resent",
        "create": "included attached assigned linked",
        "submit": "escalated flagged",
        "stop": "disconnected",
        "start": "reinstated reconnected turned",
    }
)
IRREGULAR = word_set(
    "made set put sent resent paid bought held done frozen froze unfrozen unfroze begun began reset "
    "withdrawn withdrew written wrote taken shut split"
)
ADJECTIVES = word_set("successful complete success")
# Verbs of looking, thinking and saying, and other words in -ed that report no action.
NOT_ACTIONS = word_set(
    """
    checked looked searched reviewed retrieved located pulled verified validated authenticated identified
    noted noticed observed examined analyzed analysed calculated compared considered decided determined
    discovered learned learnt realized realised recognized remembered assumed believed expected hoped wanted
    wished needed liked loved enjoyed appreciated preferred tried attempted failed missed encountered
    experienced asked answered explained mentioned discussed described stated suggested recommended advised
    quoted listed outlined provided offered showed presented repeated summarized clarified detailed promised
    apologized received gathered collected selected picked narrowed accessed viewed watched listened visited
    worked lived used helped assisted waited stayed seemed appeared happened occurred called talked reached
    misunderstood exhausted spotted matched delayed declined denied rejected refused expired exceeded passed
    interested pleased delighted excited worried concerned confused tired supposed allowed permitted
    required entitled qualified based situated rated priced named titled directed limited related involved
    equipped furnished married diagnosed infected affected impacted injured compromised hacked damaged
    interrupted need indeed speed feed bed red hundred united delivered arrived departed landed released
    estimated wondered mixed messed figured guessed agreed managed followed continued owned served starred
    featured played
    """
)
# In the present tense these describe things more often than deeds: "the show is scheduled for 6".
DESCRIBING = word_set(
    "scheduled set made held included closed open opened charged billed issued required applied recorded "
    "registered reported connected linked attached assigned returned shipped dispatched requested written "
    "stored saved locked blocked frozen suspended enabled disabled accepted approved taken put created "
    "signed credited waived enrolled subscribed logged shared stopped done finished complete completed "
    "turned cleared"
)
# Those of them that can also bring the news: "your alarm is set for 6".
SETTLING = word_set(
    "scheduled set made held put created done finished complete completed saved issued requested enabled "
    "disabled locked blocked frozen suspended enrolled subscribed waived credited approved signed turned"
)
# Things that move, close and are cancelled with no help from the agent.
WORLDLY = word_set(
    "restaurant office store shop clinic branch show concert game price prices rates hours policy"
)
# Said of a record, these are the news of a third party, which a lookup may have shown.
BY_OTHERS = word_set("shipped dispatched approved accepted reported returned closed flagged")
# "Friday is booked" and "the doctor is booked" say that there is no room.
CAPACITY = word_set(
    "slot slots time times day days date dates morning afternoon evening night week weekend today "
    "tomorrow monday tuesday wednesday thursday friday saturday sunday pm am clock noon doctor dr "
    "dentist stylist schedule calendar we they he she i restaurant clinic others rest ones"
)
TALK = word_set(
    "mistake error typo note notes sense sure point question questions look time wrong clear aware list "
    "search hold identity talking speaking checking looking searching reviewing verification assumption "
    "patience mind"
)


def action_of(verb: str) -> str | None:
    return action_of_verb(verb) or _MORE_VERBS.get(verb)


def is_participle(word: str) -> bool:
    return (word.endswith("ed") or word in IRREGULAR or word in ADJECTIVES) and word not in NOT_ACTIONS
