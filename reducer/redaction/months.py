"""The months in English, Spanish, Italian, French, German and Portuguese, folded."""

_IN_FULL = (
    "january february march april may june july august september october november december",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
)
_SHORT = "jan feb mar apr may jun jul aug sep oct nov dec"

FULL_MONTHS = {word: number for row in _IN_FULL for number, word in enumerate(row.split(), 1)}
MONTHS = FULL_MONTHS | {word: number for number, word in enumerate(_SHORT.split(), 1)}
