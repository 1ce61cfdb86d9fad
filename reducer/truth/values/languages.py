"""Bring speech in six languages to one plain form: digits for numbers, English for the words around them."""

import re
from functools import cache

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from reducer.truth.tool_names import without_accents
from reducer.truth.tool_words import word_set
from reducer.truth.values.model import MONTHS, WEEKDAYS

LONGEST_SPEECH = 3000

_COMMON_WORDS = {
    "en": word_set("the your you is for at and has have been on it to of with will i"),
    "es": word_set("el las los su tu para está esta ha sido cita y del he de la con queda son hay tiene una"),
    "it": word_set("il alle è per ho sua suo tuo stato stata di della la con sono ore prenotazione non"),
    "fr": word_set("le votre est pour à été vous et du heures de la les je au c'est j'ai pas il"),
    "de": word_set("der die das ihr ihre ist für um uhr wurde ich und sie den habe termin sind nicht"),
    "pt": word_set("o sua seu foi para às está dia do da de com não você ficou é uma horas reais"),
}
_CALENDARS = {
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre "
    "lunes martes miercoles jueves viernes sabado domingo",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre "
    "lunedi martedi mercoledi giovedi venerdi sabato domenica",
    "fr": "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre "
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "de": "januar februar marz april mai juni juli august september oktober november dezember "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "pt": "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro "
    "segunda-feira terca-feira quarta-feira quinta-feira sexta-feira sabado domingo",
}
# English, then the phrases that stand for it. Ordinals arrive as digits, so "cuarto" is "4o".
_GLOSSARIES = {
    "es": "at=a las,a la,para las,las;and=y,con;half=media;quarter=4o,1 4o;minus=menos;of=de"
    ";the=el,el dia,dia;am=de la manana,por la manana,de la madrugada;pm=de la tarde,de la noche,por la tarde"
    ";noon=mediodia;oclock=en punto;h=horas;tomorrow=manana;day after tomorrow=pasado manana;today=hoy;1st=1o"
    ";for=para,por;dollars=dolares;cents=centimos,centavos;pounds=libras;costs=cuesta,precio,importe"
    ";per=cada,por noche,por persona;would=quiere,desea,prefiere,puedo,puede;if=si;but=pero,asi que"
    ";your=su,tu;from=del,desde,de las;to=al,hasta;before=antes,a partir;about=unos,aproximadamente"
    ";between=entre;text=mensaje,correo;reminder=recordatorio;opens=abre,abrimos;closes=cierra,cerramos"
    ";come=llegue,venga;arrives=llega,llegada,entrega;leaves=sale,salida,empieza;ends=termina"
    ";fee=comision,cargo,recargo;deposit=deposito,senal;balance=saldo;refund=reembolso"
    ";available=disponible,libre;full=completo,lleno,ocupado,ocupada;not=no",
    "it": "at=alle,alle ore,per le,ore,le;at 1=all'una;and=e;half=mezza,mezzo;quarter=4o,1 4o;minus=meno"
    ";the=il;am=di mattina,del mattino;pm=del pomeriggio,di pomeriggio,di sera;noon=mezzogiorno"
    ";tomorrow=domani;day after tomorrow=dopodomani;today=oggi;1st=1o;for=per;dollars=dollari;cents=centesimi"
    ";pounds=sterline;costs=costa,costo,prezzo,importo;total=totale;per=a notte,a persona,ciascuno;with=con"
    ";of=di;would=vuole,desidera,preferisce,posso,puo;if=se;but=ma,quindi;your=suo,sua,tuo,tua"
    ";from=dal,dalle,da;to=al,fino;before=prima,entro;about=circa;between=tra;text=messaggio"
    ";reminder=promemoria;opens=apre,apriamo;closes=chiude,chiudiamo;come=arrivi,si presenti"
    ";arrives=arriva,arrivo,consegna;leaves=parte,partenza,inizia;ends=finisce;fee=commissione,penale"
    ";deposit=caparra,acconto;balance=saldo;refund=rimborso;available=disponibile,libero"
    ";full=al completo,pieno,occupato;not=non",
    "fr": "at=a;there is=il y a;and=et;half=demie,demi;quarter=quart,le quart;minus=moins;the=le"
    ";h=heures,heure;9 h=neuf heures;am=du matin;pm=de l'apres-midi,du soir;noon=midi;tomorrow=demain"
    ";day after tomorrow=apres-demain;today=aujourd'hui;1st=1er;for=pour;cents=centimes;pounds=livres"
    ";costs=coute,prix,montant;with=avec;of=de;per=par;would=voulez,souhaitez,preferez,peux,pouvez;if=si"
    ";but=mais,donc;your=votre,ton;from=du;to=au,jusqu'a;before=avant,a partir;about=environ,vers"
    ";between=entre;text=message;reminder=rappel;opens=ouvre,ouvrons;closes=ferme,fermons"
    ";come=arrivez,venez,d'arriver;arrives=arrive,arrivee,livraison;leaves=part,depart,commence;ends=termine"
    ";fee=frais;deposit=acompte,caution;balance=solde;refund=remboursement;available=disponible,libre"
    ";full=complet,pris;not=pas,aucun,aucune",
    "de": "at=um;and=und;halfto=halb;quarter=viertel;quarter to=dreiviertel;past=nach;to=vor,auf,bis zum"
    ";the=den,der;on the=am;oclock=uhr;am=morgens,vormittags,fruh,am morgen"
    ";pm=nachmittags,abends,am nachmittag,am abend;tomorrow=morgen;hello=guten morgen"
    ";day after tomorrow=ubermorgen;today=heute;for=fur;dollars=dollar;pounds=pfund;francs=franken"
    ";costs=kostet,preis,betrag;total=insgesamt,gesamtbetrag;per=pro;with=mit,bei"
    ";would=mochten,wollen,soll,kann,konnen;if=wenn,falls;but=aber,daher;your=ihr,ihren,ihre,dein"
    ";from=vom,von;before=bis,ab,spatestens;about=etwa,gegen,ungefahr;between=zwischen;text=nachricht"
    ";reminder=erinnerung;opens=offnet,offnen;closes=schließt,schließen;come=kommen sie,seien sie"
    ";arrives=ankunft,lieferung;leaves=abfahrt,abflug,beginnt;ends=endet;fee=gebuhr;deposit=anzahlung,kaution"
    ";balance=kontostand,guthaben;refund=erstattung;available=verfugbar,frei;full=ausgebucht,belegt,vergeben"
    ";not=nicht,kein,keine,keinen",
    "pt": "at=as,a,para as;and=e;half=meia;quarter=4o,1 4o;quarter to=4o para as,1 4o para as;minus=menos"
    ";of=de;the=dia,o dia;am=da manha,de manha;pm=da tarde,da noite;noon=meio-dia,meio dia;h=horas,hora"
    ";tomorrow=amanha;day after tomorrow=depois de amanha;today=hoje;1st=1o;for=para,por;dollars=dolares"
    ";cents=centavos,centimos;pounds=libras;costs=custa,preco,valor;per=cada,por noite,por pessoa;with=com"
    ";on=no,na;if=se,caso;would=quer,deseja,prefere,posso,pode;but=mas,entao;your=sua,seu"
    ";from=das,do dia,desde;to=ate;before=antes,a partir;about=cerca de,aproximadamente;between=entre"
    ";text=mensagem;reminder=lembrete;opens=abre,abrimos;closes=fecha,fechamos;come=chegue,venha"
    ";arrives=chega,chegada,entrega;leaves=sai,partida,comeca;ends=termina;fee=taxa,multa"
    ";deposit=deposito,sinal;balance=saldo;refund=reembolso;available=disponivel,livre;full=lotado,ocupado"
    ";not=nao",
}
_MERIDIEM = re.compile(r"(?<=[\d ])([ap])(?:\. ?m\b(?:\.(?! [A-Z]))?| m\b)", re.IGNORECASE)
_MARKUP = str.maketrans({"’": "'", "*": None, "–": "-", "—": " - ", "\u00a0": " ", "\u202f": " "})
_SPACES = re.compile(r"[ \t]{2,}")
_FILLER = re.compile(r",? \b(?:u[hm]+|erm?)\b,?")
_LONG_NUMBER = re.compile(r"\d{16,}")


def plain_speech(text: str, language: str | None = None) -> str:
    text = text[:LONGEST_SPEECH]
    text = text.replace("*", "") if text.isascii() else text.translate(_MARKUP)
    text = _MERIDIEM.sub(r"\1m", _SPACES.sub(" ", text)).lower().encode(errors="replace").decode()
    language = (language or "")[:2].lower()
    if language not in _GLOSSARIES:
        language = _likeliest_language(text)
    if language == "en":
        text = _FILLER.sub("", text)
    text = _LONG_NUMBER.sub("#", without_accents(alpha2digit(text, language, 0)))
    if language == "en":
        return text
    pattern, meanings = _glossary(language)
    return pattern.sub(lambda phrase: meanings[phrase[0]], text)


def _likeliest_language(text: str) -> str:
    """A confirmation is often too short to carry a language tag, or carries that of the turn before."""
    words = text.split()[:60]
    return max(_COMMON_WORDS, key=lambda language: len(_COMMON_WORDS[language].intersection(words)))


@cache
def _glossary(language: str) -> tuple[re.Pattern[str], dict[str, str]]:
    meanings = dict(zip(_CALENDARS[language].split(), MONTHS + WEEKDAYS, strict=True))
    for entry in _GLOSSARIES[language].split(";"):
        english, phrases = entry.split("=")
        meanings |= dict.fromkeys(phrases.split(","), english)
    phrases = "|".join(re.escape(phrase) for phrase in sorted(meanings, key=len, reverse=True))
    return re.compile(rf"\b(?:{phrases})\b"), meanings
