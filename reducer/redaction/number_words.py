"""Number words in English, Spanish, Italian, French, German and Portuguese, in lower case without accents.

One table serves all six: a turn's language is not yet known here, and people mix them with digits.
"""

import re

_FROM_ZERO = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciseis "
    "diecisiete dieciocho diecinueve",
    "zero uno due tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici "
    "sedici diciassette diciotto diciannove",
    "zero un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize",
    "null eins zwei drei vier funf sechs sieben acht neun zehn elf zwolf dreizehn vierzehn funfzehn sechzehn "
    "siebzehn achtzehn neunzehn",
    "zero um dois tres quatro cinco seis sete oito nove dez onze doze treze catorze quinze dezesseis "
    "dezessete dezoito dezenove",
)
_FROM_TWENTY = (
    "twenty thirty forty fifty sixty seventy eighty ninety",
    "veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa",
    "venti trenta quaranta cinquanta sessanta settanta ottanta novanta",
    "vingt trente quarante cinquante soixante septante huitante nonante",
    "zwanzig dreisig vierzig funfzig sechzig siebzig achtzig neunzig",
    "vinte trinta quarenta cinquenta sessenta setenta oitenta noventa",
)
_FROM_TWO_HUNDRED = (
    "doscientos trescientos cuatrocientos quinientos seiscientos setecientos ochocientos novecientos",
    "duzentos trezentos quatrocentos quinhentos seiscentos setecentos oitocentos novecentos",
)
_VARIANTS = {
    0: "oh o nought naught",
    1: "ein",
    2: "zwo duas",
    5: "fuenf",
    6: "meia",
    12: "zwoelf",
    14: "quatorze",
    15: "fuenfzehn",
    16: "dezasseis",
    17: "dezassete",
    19: "dezanove",
    20: "vingts",
    30: "dreissig",
    40: "fourty",
    50: "fuenfzig",
    100: "hundred cien ciento cento cent cents hundert cem",
    1000: "thousand mil mille mila tausend",
}

VALUES = {
    **{word: value for row in _FROM_ZERO for value, word in enumerate(row.split())},
    **{word: 10 * tens for row in _FROM_TWENTY for tens, word in enumerate(row.split(), 2)},
    **{word: 100 * count for row in _FROM_TWO_HUNDRED for count, word in enumerate(row.split(), 2)},
    **{word: value for value, row in _VARIANTS.items() for word in row.split()},
}
REPEATS = {
    **dict.fromkeys(("double", "doble", "doppio", "doppel", "duplo"), 2),
    **dict.fromkeys(("triple", "treble", "triplo", "dreifach"), 3),
    "quadruple": 4,
}
# What speech recognisers write for a digit. These count only between two digits in words.
MISHEARD = {"won": "one", "to": "two", "too": "two", "for": "four", "ate": "eight"}
DIGIT_NAMES = _FROM_ZERO[0].split()[:10]
FRENCH_DIGITS = frozenset(_FROM_ZERO[3].split()[2:10])
PORTUGUESE = frozenset({"dois", "tres", "quatro", "cinco", "seis", "sete", "oito", "nove", "meia"})
_FILLERS = (
    "uh uhh umm uhm er erm ah hm hmm mm mhm okay ok yeah yes so and then next sorry dash hyphen space is it "
    "s followed by eh em este y luego despues guion ehm e poi allora trattino euh heu et puis ensuite alors "
    "tiret ahm aeh aehm und dann also strich hum depois entao traco"
)
FILLERS = frozenset(_FILLERS.split())


def _compounds() -> dict[str, int]:
    spanish, italian, german = (_FROM_ZERO[row].split()[1:10] for row in (1, 2, 4))
    compounds = {f"veinti{unit}": VALUES[unit] + 20 for unit in spanish}
    for tens in _FROM_TWENTY[2].split():
        for unit in italian:
            compounds[(tens[:-1] if unit[0] in "uo" else tens) + unit] = VALUES[tens] + VALUES[unit]
    for tens in (*_FROM_TWENTY[4].split(), "dreissig", "fuenfzig"):
        for unit in ("ein", "zwo", "fuenf", *german[1:]):
            compounds[f"{unit}und{tens}"] = VALUES[tens] + VALUES[unit]
    return compounds


VALUES.update(_compounds())

# German and Italian write a number of any size as one word.
SCALES = ("hundert", "tausend", "cento", "mille", "mila")
_SCALE = re.compile(f"({'|'.join(SCALES)})")
_FRENCH_TWENTIES = ("soixante", "vingt", "vingts")


def parts_of(word: str) -> list[str]:
    """The number words that make up a word, or none."""
    if word in VALUES or word in REPEATS:
        return [word]
    if not 7 <= len(word) <= 60:
        return []
    parts = [part for part in _SCALE.split(word.replace("centott", "centoott")) if part]
    return parts if all(part in VALUES for part in parts) else []


def digit_groups(words: list[str]) -> list[str]:
    """The digits of consecutive number words: "forty two double oh" gives 42 and 00."""
    groups: list[str] = []
    total = room = 0  # The last group's value, and the bound under which a word still adds to it.
    repeat, previous = 1, ""
    for word in words:
        value = VALUES.get(word)
        if value is None:
            repeat = REPEATS.get(word, repeat)
        elif repeat > 1:
            groups.append(str(value) * repeat)
            total, room, repeat = 0, 0, 1
        else:
            joined = _joined(total, room, previous, word)
            total = joined or value
            groups[len(groups) - bool(joined) :] = [str(total)]
            room = _room(total, word, previous)
        previous = word
    return groups


def _joined(total: int, room: int, previous: str, word: str) -> int | None:
    value = VALUES[word]
    if value == 1000 and 0 < total < 10:
        return total * 1000
    if value == 100 and 0 < total % 100 == total % 1000:
        return total + 99 * (total % 100) if total < 100 or total % 100 < 10 else None
    if previous == "quatre" and word in _FRENCH_TWENTIES[1:]:
        return total + 76
    if previous == "und" and total % 100 < 10 and value in range(20, 100, 10):
        return total + value
    return total + value if 0 < value < room else None


def _room(total: int, word: str, previous: str) -> int:
    if word in _FRENCH_TWENTIES and total % 100 in (60, 80):
        return 20
    if word == "dix":
        return 10
    value = VALUES[word]
    if value >= 100:
        return 1000 if value == 1000 else 100
    return 10 if value >= 20 and value % 10 == 0 and previous != "und" else 0
