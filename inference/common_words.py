"""Frequent words of speech on the phone, by language.

The English list leaves out words that are as common in another language ("a", "me", "no", "was", "to"),
and the other lists leave out everyday English words.
"""

_WORDS = {
    "en": """
        the and you your you're you'll you've it it's its that that's this these those there there's they
        they're their them what what's which when where who why how with without from about would could
        should can can't cannot don't doesn't didn't isn't won't wasn't haven't i'm i'd i'll i've we're
        we'll let's does did have had been were are be not but or if of at any some anything something
        nothing else one two three four five seven eight nine please thank thanks yes yeah yep sorry good
        great right sure like want need know think help get got going make find found book booked just very
        much many more only really now then than today tomorrow day time she his our out up here well sounds
        works welcome nice enjoy other another too
    """,
    "es": """
        el la los las un una unos de del al en con por para que qué y o es está están estoy son ser hay ya
        muy más pero como cómo cuándo cuánto dónde cuál porque yo usted mi mis su sus tu se le lo nos te
        este esta eso esto sí hola gracias favor buenos buenas días tardes quiero quisiera necesito puedo
        puede podría tengo tiene ha sido fue hablar habla español inglés entiendo cita reserva mañana hoy
        bien todo algo alguien gustaría
    """,
    "it": """
        il lo la i gli le un una di del della dei al alla alle da con per che e è ed sono sei siamo ho hai
        ha non ma come quando quanto dove perché io lei mi mia mio sua suo ti ci si questo questa sì grazie
        favore buongiorno buonasera vorrei voglio posso può potrebbe bisogno stato stata parlare parla
        italiano inglese capisco appuntamento prenotazione domani oggi bene tutto anche più molto qualcuno
        va c'è nel
    """,
    "fr": """
        le la les un une des du de au aux en avec pour que qui et ou où est sont suis êtes été ai avez pas
        ne mais comment quand combien quel quelle je vous nous il elle mon ma mes votre vos ce cette ça
        c'est j'ai n'est n'ai s'il oui merci plaît bonjour voudrais veux peux pouvez besoin parler parlez
        français anglais à comprends rendez réservation demain aujourd'hui bien très tout dans sur moi
        quelqu'un j'aimerais
    """,
    "de": """
        der die das den dem ein eine einen einem und oder ist sind bin habe haben wurde wird nicht kein
        keine aber wie wann wo ich sie wir es mir mich mein meine meinen ihr ihre ihren ihnen mit für von zu
        zum auf um im ja nein danke bitte guten vielen möchte kann können brauche gerne sprechen deutsch
        verstehe termin morgen heute gut sehr auch noch schon leider uhr dass jetzt
    """,
    "pt": """
        o os as um uma de da dos das ao na em com por para pra que e ou é está estou são foi tem tenho não
        mas como quando quanto onde qual eu você senhor senhora meu minha seu sua se isso esse essa sim olá
        obrigado obrigada favor bom boa dia quero queria gostaria preciso posso pode falar fala português
        inglês entendo consulta reserva amanhã hoje bem tudo muito mais já às alguém marcar
    """,
    "nl": """
        de het een en ik u je jij wij mijn uw niet geen maar met voor van naar op om dat dit wat hoe wanneer
        waar ben bent zijn heb heeft wil kan kunt graag ja nee dank bedankt alstublieft afspraak morgen
        vandaag goed ook nog er te spreken nederlands
    """,
}
_PARTICLES = """
    de del della dei di da das dos du des la las le les el los il al alla au aux en con et e y o i u
    van von der den
"""

COMMON_WORDS = {language: frozenset(words.split()) for language, words in _WORDS.items()}

# English speakers say these in the names of people, places and dishes, and when they spell.
NAME_PARTICLES = frozenset(_PARTICLES.split())
