import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from inference.language import identify, tag_language
from reducer.events import CallEnded, Speech

SENTENCES = [
    ("en", "I'd like to move my appointment to Friday."),
    ("en", "Could you get us a table at Casa de la Luna?"),
    ("es", "Quisiera cambiar mi cita para el viernes."),
    ("es", "Perdone, no hablo inglés muy bien."),
    ("es", "Su cita ha sido confirmada para mañana."),
    ("es", "¿Puede hablar en español, por favor?"),
    ("es", "Me duele mucho la cabeza desde ayer."),
    ("it", "Vorrei spostare il mio appuntamento a venerdì."),
    ("it", "Mi scusi, non parlo bene l'inglese."),
    ("it", "La sua prenotazione è confermata per domani."),
    ("fr", "Je voudrais déplacer mon rendez-vous à vendredi."),
    ("fr", "Est-ce que vous parlez français ?"),
    ("fr", "Votre table est réservée pour ce soir."),
    ("de", "Ich möchte meinen Termin auf Freitag verschieben."),
    ("de", "Können wir bitte Deutsch sprechen?"),
    ("de", "Ihr Termin ist für Montag gebucht."),
    ("pt", "Gostaria de mudar a minha consulta para sexta-feira."),
    ("pt", "Desculpe, eu não falo inglês."),
    ("pt", "A sua reserva foi confirmada para amanhã."),
    ("nl", "Ik wil graag mijn afspraak naar vrijdag verzetten."),
    ("pl", "Chciałbym przełożyć moją wizytę na piątek."),
    ("tr", "Randevumu cuma gününe almak istiyorum lütfen."),
    ("sv", "Jag skulle vilja flytta min tid till fredag."),
    ("vi", "Tôi muốn đổi lịch hẹn sang thứ sáu."),
    ("ru", "Я хотел бы перенести запись на пятницу."),
    ("zh", "我想把预约改到星期五。"),
    ("ja", "予約を金曜日に変更したいのですが。"),
    ("ar", "أريد تغيير موعدي إلى يوم الجمعة"),
    ("hi", "मुझे अपना अपॉइंटमेंट शुक्रवार को करना है"),
]


@pytest.mark.parametrize(("language", "sentence"), SENTENCES)
def test_names_the_language_as_written_and_as_recognised(language, sentence):
    assert identify(sentence) == language
    assert identify(re.sub(r"[.,?¿。]", "", sentence).lower()) == language


@pytest.mark.parametrize(
    "text", ["", "Hola", "Merci beaucoup", "555 0142 7788", "María José Fernández García", "ok ok ok", "你好"]
)
def test_too_little_to_tell(text):
    assert identify(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "Trattoria della Nonna, please.",
        "It's Juan Carlos de la Cruz.",
        "juan carlos de la cruz",
        "Maria de los Angeles Ortega",
        "Chili con carne, pico de gallo, horchata.",
        "A venti caffè latte, no foam.",
        "Los Angeles to Las Vegas via El Paso",
        "los angeles to las vegas",
        "metformin lisinopril atorvastatin amlodipine omeprazole",
        "um no no um I mean no",
        "d e l a c r u z",
        "My name is 王小明 and I need a table.",
    ],
)
def test_english_with_foreign_words_is_never_foreign(text):
    assert identify(text) in ("en", None)


def test_only_the_start_of_a_long_turn_is_read():
    assert identify("Quisiera cambiar mi cita para el viernes. " * 10 + "and that is all " * 100_000) == "es"


def test_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(identify, [sentence for _, sentence in SENTENCES] * 4))
    assert found == [language for language, _ in SENTENCES] * 4


def test_tags_only_final_speech_without_a_language():
    text = "Quisiera cambiar mi cita para el viernes."
    assert tag_language(Speech(role="caller", text=text)) == Speech(role="caller", text=text, language="es")
    for event in (
        Speech(role="caller", text=text, final=False),
        Speech(role="caller", text=text, language="ca"),
        CallEnded(),
    ):
        assert tag_language(event) is event
