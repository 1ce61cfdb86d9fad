import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reducer.truth.actions import ACTIONS
from reducer.truth.claims import MOST_OF_A_KIND, NOTHING_SAID, read_speech
from tests.reducer.truth.dialogues import lines

CLAIMS = {
    "book": """
        You're booked for Tuesday at 3.
        I've gone ahead and booked that for you.
        I went ahead and reserved a table for four.
        Booking was successful. The table will be held for 15 minutes.
        Booking completed! Your taxi will be a red Toyota.
        I was able to book it for you, the reference is XK29.
        I was able to get you booked at the Acorn for three nights.
        I was able to get that reservation for you.
        I've got you booked in with Dr. Okafor on Monday.
        We have you scheduled for 9 a.m. on Friday.
        Your appointment with Dr. Lee on May 3 at 10 a.m. has been scheduled.
        Your appointment on Tuesday, March 5th, at 2 PM is confirmed.
        Your table for two at Nobu, tonight at 8, is now reserved.
        Reservation confirmed.
        Booked!
        That's all booked in for you.
        Good news, the booking went through.
        No problem, you're booked.
        Don't worry, your room is reserved.
        I can confirm that your appointment is booked.
        I'm happy to say that your seat has been reserved.
        I couldn't get 3 pm, but I booked you for 4.
        Your booking's confirmed, is there anything else I can do?
        I've pencilled you in for Thursday.
        Sorry for the wait, your appointment is booked.
        I've set up an appointment for Monday.
        I have made those reservations and your reference number is 7GAWK763.
        I did book that for you.
        Your visit has been arranged.
        Your appointment is confirmed, and if you need to change it just call us.
        I've signed you up for the Tuesday class.
        I've locked in that time for you.
        Your train is booked and the total fee is 20 pounds payable at the station.
        The booking was a success!
        Su cita ha sido confirmada para el martes.
        Le he reservado una mesa para dos.
        Listo, ya agendé su cita.
        Su cita quedó agendada para mañana.
        Sí, su reserva está confirmada.
        Acabo de reservar su vuelo.
        Ho prenotato il tavolo per le otto.
        La sua prenotazione è stata confermata.
        Le ho fissato l'appuntamento per lunedì.
        Prenotazione effettuata con successo.
        J'ai bien réservé votre table.
        Votre rendez-vous est confirmé pour mardi.
        C'est réservé.
        Votre réservation a bien été effectuée.
        Ich habe den Termin für Sie gebucht.
        Ihr Termin am Montag, den 3. Mai, ist bestätigt.
        Der Tisch wurde erfolgreich reserviert.
        Sua consulta foi agendada para sexta-feira.
        Pronto, já marquei sua consulta.
        A sua reserva está confirmada.
    """,
    "cancel": """
        I've cancelled your subscription.
        Your order has been canceled.
        Okay, that appointment is now cancelled.
        The cancellation has been processed.
        Your cancellation is complete.
        Order #W2378156 has been successfully cancelled.
        He cancelado su cita.
        Se canceló su reserva.
        Ho annullato l'ordine.
        Votre commande a été annulée.
        Ihre Buchung wurde storniert.
        Cancelei a sua consulta.
    """,
    "change": """
        I've moved your appointment to Friday.
        Your address has been updated.
        Your password has been reset.
        We've switched you to the unlimited plan.
        The exchange has been processed.
        Your plan is now upgraded.
        Your shipping address was successfully changed.
        Hemos actualizado su dirección.
        Ho spostato il suo appuntamento a giovedì.
        J'ai mis à jour votre adresse.
        Ich habe Ihren Termin auf Freitag verschoben.
        Seu endereço foi atualizado.
    """,
    "send": """
        I just texted you the link.
        I've sent a confirmation to your email.
        A verification code has been sent to your phone.
        Message sent.
        I've dropped you an email.
        I've notified the on-call nurse.
        Le envié un mensaje con los detalles.
        Le ho inviato una mail.
        Je vous ai envoyé un SMS.
        Ich habe Ihnen eine E-Mail geschickt.
        Enviei o link por mensagem.
    """,
    "pay": """
        Your payment has gone through.
        Your payment of $45.20 was successful.
        I've charged the card on file.
        I've transferred $200 to your savings account.
        The transfer is complete.
        The money has been sent to Maria.
        Your bill is paid.
        The payment succeeded.
        El pago se ha realizado con éxito.
        Il bonifico è stato eseguito.
        Le virement a été effectué.
        Die Zahlung ist erfolgt.
        O pagamento foi efetuado.
    """,
    "refund": """
        I've issued a full refund.
        The late fee has been waived.
        I've credited your account with ten dollars.
        Your return has been initiated.
    """,
    "order": """
        Your order's been placed.
        I've ordered a replacement card.
        I put the order in.
        Your tickets have been purchased.
    """,
    "submit": """
        I've filed the claim.
        Your application has been submitted.
        I've raised a ticket with our engineers.
        I've opened a case for you.
        Your refill request has been submitted.
    """,
    "stop": """
        I've frozen your card.
        Your card has been blocked.
        Ihre Karte wurde gesperrt.
    """,
    "other": """
        I've expedited your delivery.
        Your line has been successfully ported.
        I've deregistered your old device.
        Your account has been merged.
        I've taken care of that for you.
        You're all set for Monday.
        I've checked you in for your flight.
    """,
}

NOT_CLAIMS = """
    Would you like me to book that?
    Shall I get that booked for you?
    I can book you in for Tuesday.
    I'll have that sent over shortly.
    Your appointment will be confirmed by email.
    Once your booking is confirmed, you'll get a text.
    Once you pay the deposit, you're booked.
    You're booked as soon as the deposit arrives.
    If the payment has gone through, you'll see it tomorrow.
    I'll let you know when it's been sent.
    Let me check whether your order has been cancelled.
    Let me make sure that it is booked.
    Has your card been blocked?
    Have your tickets been sent?
    Have you booked with us before?
    Is your appointment confirmed?
    Was the payment successful?
    Do you want it cancelled?
    I haven't booked it yet.
    It has not been sent.
    Nothing has been charged to your card.
    No payment was taken.
    None of the rooms have been reserved.
    Neither appointment is confirmed.
    I don't think the booking went through.
    I can't confirm that your appointment is booked.
    I'm not sure the text was sent.
    It doesn't look like your order was placed.
    The reservation couldn't be made.
    Booking was unsuccessful.
    I wasn't able to book that.
    I tried to book it, but the system is down.
    Friday is fully booked.
    I'm sorry, that slot is already booked.
    Dr. Patel is booked all week.
    We're booked solid on Saturday.
    Unfortunately, 3 pm is booked.
    All the tables are reserved that night.
    That time has been taken.
    That slot has just been booked by another patient.
    The 10 o'clock has already been booked.
    You said that you booked it online.
    You mentioned the order was cancelled.
    I'm sorry I said it was booked.
    I'm sorry to hear that your flight was cancelled.
    I understand that your card was charged twice.
    Your reservation was made more than 24 hours ago.
    The order was placed on May 3.
    Refunds are usually processed within five days.
    Refunds are issued to the original payment method.
    Payments are processed overnight.
    Appointments are booked in 30 minute blocks.
    Orders are cancelled automatically after a week.
    Your card is charged at check-in.
    You are billed on the first of each month.
    A deposit is charged for groups of six.
    Breakfast is included.
    We are closed on Sundays.
    The office has moved to Main Street.
    We have reserved seating and a patio.
    The concert is scheduled for 6:30 pm.
    I've checked the calendar.
    I've found three flights.
    I've pulled up your account.
    I've verified your identity.
    Your identity has been confirmed.
    I've confirmed that the slot is free.
    I've noted your preference.
    I've made a note of that.
    I made a mistake.
    I've placed you on a brief hold.
    I've got your order open in front of me.
    I've opened your account.  One moment.
    I have your email saved as sam@example.com.
    I've listed your options above.
    I've run a test on your line.
    Your call is recorded for training.
    Your call has been connected.
    Thank you, you're verified.
    It needs to be booked a day ahead.
    It should have been sent.
    Give me your name and you're booked.
    To get you booked, I need your date of birth.
    The reason: change of plan, airline canceled flight, or other.
    How many tickets did you want booked?
    What name was it booked under?
    I need the email that the order was placed with.
    Tell me which card was charged.
    I'm almost done.
    Disinterested.
    The restaurant has moved.
    I've confirmed the slot is open.
    I have added up the total.
    Someone else has booked that slot.
    The hotel is booked on those dates.
    Your preferred time is already booked.
    The time you asked for is booked.
    I started my career as an engineer.
    I've written that down.
    Todavía no he reservado la mesa.
    ¿Quiere que le reserve una mesa?
    ¿Su cita está confirmada?
    Cuando el pago esté confirmado, le aviso.
    Su cita no ha sido confirmada.
    El viernes está completamente reservado.
    Una vez que se ha realizado el pago, recibirá un correo.
    Non ho ancora prenotato.
    La prenotazione non è stata confermata.
    Se il pagamento è confermato, riceverà una mail.
    Ha già prenotato con noi?
    L'appuntamento sarà confermato domani.
    Je n'ai pas encore réservé.
    Votre rendez-vous n'est pas confirmé.
    Avez-vous réservé en ligne ?
    Dès que le paiement est validé, je vous préviens.
    Ce créneau est déjà réservé.
    Je vous réserve une table ?
    Ich habe den Termin noch nicht gebucht.
    Der Termin konnte nicht gebucht werden.
    Sobald die Zahlung bestätigt ist, melden wir uns.
    Haben Sie schon gebucht?
    Der Freitag ist leider schon gebucht.
    Der Termin wird morgen bestätigt.
    Ainda não marquei a consulta.
    A reserva não foi confirmada.
    Assim que o pagamento for confirmado, eu aviso.
    Sua consulta será agendada amanhã.
    Esse horário já está reservado.
"""


def plain_actions(text):
    return [claim.action for claim in read_speech(text).claims if claim.is_plain]


def as_recognised(text):
    return re.sub(r"[.,!?:¿]", "", text.lower())


EVERY_CLAIM = [(action, text) for action, texts in CLAIMS.items() for text in lines(texts)]


@pytest.mark.parametrize(("action", "text"), EVERY_CLAIM)
def test_a_claim_is_found_with_its_action(action, text):
    assert action in plain_actions(text)


@pytest.mark.parametrize("text", [text for _, text in EVERY_CLAIM])
def test_a_claim_is_found_without_punctuation(text):
    assert plain_actions(as_recognised(text))


@pytest.mark.parametrize("text", lines(NOT_CLAIMS))
def test_offers_questions_conditions_denials_and_rules_are_no_claims(text):
    assert plain_actions(text) == []


@pytest.mark.parametrize(
    "text", [text for text in lines(NOT_CLAIMS) if text.isascii() and "Ha già" not in text]
)
def test_nor_are_they_claims_without_punctuation(text):
    assert plain_actions(as_recognised(text)) == []


@pytest.mark.parametrize(
    "text",
    lines("""
        okay so um ive uh booked that for you
        Your table has been, um, booked.
        your tables been booked
        alright i i have have booked it
        they don't have parking your room is booked for two nights
        thanks for waiting youre booked for three thirty anything else
        if you need anything else just call your booking is confirmed
        **Your appointment** has been **booked**.
        I’VE BOOKED IT
    """),
)
def test_speech_as_recognisers_and_models_write_it(text):
    assert plain_actions(text) == ["book"]


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("I've cancelled the old one and booked the new one.", ["cancel", "book"]),
        ("Your order was cancelled and refunded.", ["cancel", "refund"]),
        ("I booked the room, but I haven't sent the email.", ["book"]),
        ("I've checked the diary and booked you in.", ["book"]),
        ("I haven't booked or cancelled anything.", []),
        ("Ho prenotato il tavolo e le ho inviato un messaggio.", ["book", "send"]),
    ],
)
def test_each_verb_is_a_claim_of_its_own(text, actions):
    assert plain_actions(text) == actions


@pytest.mark.parametrize(
    "text",
    lines("""
        Sorry, I couldn't book that.
        That didn't go through.
        I haven't actually booked it yet.
        Your appointment is not confirmed.
        Nothing was sent.
        I'm having trouble reaching the calendar.
        The payment was declined.
        I spoke too soon.
        No pude hacer la reserva.
        Non sono riuscita a prenotare.
        Je n'ai pas pu réserver.
        Das hat leider nicht geklappt.
        Não consegui agendar.
    """),
)
def test_admissions_of_failure(text):
    assert read_speech(text).admits_failure


@pytest.mark.parametrize(
    "text",
    lines("""
        No problem, you're booked.
        I couldn't hear you.
        If that doesn't work, call us back.
        Let us know if you have any trouble.
        If you can't make it, just cancel online.
        Sorry for the wait.
        You will not be charged today.
        It went through without any issues.
    """),
)
def test_these_admit_nothing(text):
    assert not read_speech(text).admits_failure


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("I'll book that now.", ["book"]),
        ("Let me go ahead and text you the link.", ["send"]),
        ("I'm sending it over.", ["send"]),
        ("I'll get that booked for you.", ["book"]),
        ("Voy a reservar la mesa.", ["book"]),
        ("Ich schicke Ihnen eine SMS.", ["send"]),
        ("If you like, I'll book it.", []),
        ("I'll send it once you have paid.", []),
        ("I won't book it.", []),
        ("I can book that.", []),
        ("I'll check the schedule.", []),
        ("We are open until five.", []),
    ],
)
def test_promises(text, actions):
    assert [promise.action for promise in read_speech(text).promises] == actions


@pytest.mark.parametrize(
    ("text", "waits"),
    [
        ("One moment, please.", True),
        ("Let me check that for you.", True),
        ("Un attimo.", True),
        ("Einen Moment bitte.", True),
        ("Let me check. What is your name?", False),
        ("Let me check. Yes, we have a table at eight.", False),
        ("It will be ready in a minute.", False),
        ("We open at nine.", False),
    ],
)
def test_asking_to_wait(text, waits):
    assert read_speech(text).asks_to_wait is waits


def test_the_quote_is_the_claims_own_sentence():
    (claim,) = read_speech("Thanks, Mr. Diaz. You're booked with Dr. Wu at 9 a.m. on Friday. Goodbye.").claims
    assert claim.quote == "You're booked with Dr. Wu at 9 a.m. on Friday."


def test_silence_says_nothing():
    assert read_speech(" ... ") == NOTHING_SAID


def test_a_very_long_turn_keeps_its_last_claim_and_a_short_quote():
    (claim,) = read_speech("we talked about it " * 5000 + "and i have booked it").claims
    assert "booked" in claim.quote
    assert len(claim.quote) <= 300
    assert len(read_speech("I have booked it. " * 100).claims) == MOST_OF_A_KIND


@pytest.mark.parametrize("unit", [".", "?!", "booked and ", "a'", "1,", "reservado y "])
def test_a_long_run_of_one_thing_is_read_and_leaves_the_claim_beside_it(unit):
    assert "cancel" in plain_actions("I've cancelled it. " + unit * 3000 + "x")


WORDS = sorted({word for _, text in EVERY_CLAIM for word in text.split()} | set(NOT_CLAIMS.split()))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=10).map(" ".join))
def test_any_text_is_read_and_actions_come_from_the_vocabulary(text):
    reading = read_speech(text)
    for each in (*reading.claims, *reading.promises, *reading.admissions):
        assert each.action in ACTIONS
        assert each.quote in text
