"""Words that ask for a detail, or say that one follows. All patterns read folded text."""

import re

_NUMBER = r"(?:numbers?|num|no|id|identifier|#)"
SOMEONES = (
    "(?:patient|customer|caller|passenger|guest|member|client|holder|recipient|child|son|daughter|wife|husband"
    "|mother|father|partner|friend)'s"
)
_LABELS: dict[str, str] = {
    "email": r"e-? ?mail(?: address|-?adresse)?|correo(?: electronico)?|posta elettronica|courriel"
    r"|(?:adresse|indirizzo|endereco de|direccion de) (?:e-?mail|mail|correo)",
    "date_of_birth": r"dates? of birth|birth ?dates?|d\.? ?o\.? ?b|born|(?:my|your|his|her|their) birthday"
    r"|(?:year|day) of birth|birth year|fecha de nacimiento|naci|nacio|nacid[oa]|data di nascita"
    r"|nat[oa] (?:il|nel)"
    r"|date de naissance|nee? (?:le|en)|geburtsdatum|geburtstag|geboren|data de nascimento|nasci|nasceu",
    "national_id": r"s\.? ?s\.? ?n|social security|social insurance|(?:my|your) social"
    r"|national (?:insurance|id)"
    rf"|(?:ni|passport|licen[cs]e|tax|taxpayer|identity|identity card|id card) {_NUMBER}"
    rf"|driver'?s? licen[cs]e"
    r"|itin|dni|nif|curp|cedula|pasaporte|segur(?:o|idad) social|codice fiscale|passaporto|carta d'identita"
    r"|securite sociale|numero de secu|passeport|steuer-?(?:id|nummer|identifikationsnummer)"
    r"|(?:sozialversicherungs|personalausweis|ausweis|pass)nummer|cpf|passaporte|cartao de cidadao",
    "bank_account": r"iban|routing|sort code|bsb|bank (?:account|details)|(?:checking|savings) account"
    r"|(?:account|acct|transit) (?:numbers?|num|no|#)|numero de (?:la |su |mi )?cuenta|cuenta bancaria|clabe"
    r"|numero (?:di|del) conto|conto corrente|numero de compte|kontonummer|bankleitzahl|numero da conta",
    "health_id": r"(?:member(?:ship)?|policy|insurance|subscriber|group|patient|medical record|record|chart"
    rf"|medicare|medicaid|nhs|health(?: card)?|hospital|beneficiary|plan|claim|rx|prescription) {_NUMBER}"
    r"|mrn|insurance card|numero de (?:la |su |mi )?(?:poliza|afiliado|afiliacion|asegurado|historia|paciente"
    r"|socio)|tarjeta sanitaria|tessera sanitaria|numero (?:di|della) (?:polizza|cartella)|carte vitale"
    r"|numero (?:d'assure|d'adherent|de police|de dossier|de mutuelle)|numero d[aoe] (?:apolice|utente"
    r"|carteirinha|prontuario)|cartao do sus|(?:kranken)?(?:versicherten|versicherungs|patienten"
    r"|mitglieds)nummer",
    "phone": r"(?:tele|cell ?)?phone|mobile|cell|fax|(?:call ?back|contact|best|good|home|work|my"
    r"|your) number"
    r"|(?:call|reach|text|ring|contact) (?:me|you|him|her|us|them)(?: back)? (?:at|on)"
    r"|number to (?:reach|call)"
    r"|telefon\w{0,7}|movil|celular|cellulare|portable|telemovel|handy(?:nummer)?|rufnummer"
    r"|(?:mi|su|mio|suo|mon|votre|meu|seu) numero(?! d[aeio'])|(?:meine|ihre) nummer",
    "postcode": r"zip(?: ?code)?|post(?:al)? ?code|codigo postal|code postal|codice postale"
    r"|postleitzahl|plz|cep",
    "address": r"(?<!ip )(?<!web )address|(?:i|you|we) live|direccion|domicilio|vivo en|indirizzo|abito"
    r"|adresse|anschrift|j'habite|ich wohne|endereco|morada|moro n[ao]",
    "name": rf"(?:your|you|full|first|last|family|given|maiden|middle|his|her|{SOMEONES}) names?"
    r"|(?:get|have|take) a name|name (?:for|on) the (?:booking|reservation|appointment|account"
    r"|order|card|policy)"
    r"|name (?:is|was|should) (?:it|that|the \w{4,12}) (?:be )?under|under what name"
    r"|surname|(?:the|and|^) ?name,? please|who(?:'s| is) (?:calling|speaking|this)"
    r"|(?:who|whom) (?:am i|i'm|i am|do i have the pleasure of) (?:speaking|talking)"
    r"|nombre(?! de (?:pers|nuit|place))|apellidos?|se llama|con quien hablo|nome|cognome|si chiama"
    r"|(?:votre|quel) (?:nom|prenom)|vous appelez|(?:ihr|ihren|welchen) (?:[a-z]{3,14} )?(?:vor|nach)?namen?"
    r"|wie heiss?en sie|mit wem spreche|sobrenome|se chama",
    # These say that a number is something else.
    "other": r"order|reference|ref|confirmation|booking|reservation|invoice|ticket|tracking|flight|room|total"
    r"|amount|price|balance|serial|pedido|referencia|reserva|ordine|prenotazione|commande|bestell\w{1,9}",
}
_LABEL = re.compile(
    "(?<![a-z])(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _LABELS.items()) + ")(?![a-z])"
)


def find_labels(folded: str) -> list[tuple[str, int, int]]:
    """Each with its span. A label is a kind, `postcode` or `other`."""
    return [(str(found.lastgroup), *found.span()) for found in _LABEL.finditer(folded)]
