"""Set phrases of the agent's: admissions, promises, hints of success, and requests to wait or to confirm."""

from reducer.truth.claims.phrases import Phrases

_ENGLISH = {
    "harmless": """
        not [be] able to hear|understand|catch; could|can|did not [quite] hear|understand|catch|agree|wait
        no|any|without issue|issues|problem|problems|error|errors|trouble; not a problem
        sorry|apologies|apologize for|about the|that wait|delay|hold
    """,
    "admission": """
        unable|impossible to; not [be|been] able|possible; could|can not
        failed|unsuccessful|declined|rejected
        did|does|has|have|is|was not [actually|yet|seem] [to] go|gone|going|work|worked|working|succeed|save
        did|have|has|had not [actually|yet|really] manage|managed|book|send|cancel|make|complete|process
        did|would|will not accept|take|let|allow; keeps|kept failing|bouncing|timing|rejecting|erroring
        acting|playing up; one|slot|time is|has [just] gone|taken
        went|gone wrong; timed out; fully|completely booked; booked up|solid; sold out; no longer available
        not available; unavailable; already taken; no availability|openings|slots
        is|are [currently] down|offline
        having|had|experiencing|encountered|hit|into ~ trouble|issue|issues|problem|problems|error|difficulty
        having|experiencing ~ difficulties; there was|is|seems ~ error|problem|issue|glitch; error occurred
        technical|system error|issue|problem|glitch|difficulties; not responding; i misspoke; spoke too soon
        i was wrong|mistaken; my mistake; i made a|an mistake|error; correction; still pending|processing
        do not have [a] confirmation
    """,
    "negation": "not|never|nothing",
    "wait": """
        one [quick] moment|second|sec; just|wait a|one moment|second|sec|minute; give me a|one|just
        hold|hang on|tight; please hold|wait; bear with; stay on the line; on [a] [brief] hold
        let me [just|quickly] check|look|see|pull|find|verify|search|try|double
        i will|am [just|quickly] check|checking|look|looking|pull|pulling|searching; checking now|that
    """,
    "confirm": """
        does ~ ~ look|sound right|correct|good|okay; confirm everything|it|that is correct|right
        please|kindly [just] confirm|verify|reconfirm; kindly ensure; should confirm
        need you to confirm|verify; can|could|will|would you [please|just] confirm|verify
        is|does|are that|this|it|everything|these|those|all ~ correct|right|okay|good|accurate|fine
        is|does your|the ~ correct|right|okay|correctly; do|did i have|get ~ right|correct
        am i right|correct; shall|should|may|can i ~ proceed|go|confirm|finalize|continue
        like|want [me] to proceed|go|confirm|continue; let me|us [just] confirm|review|recap|repeat|verify
        please [double] check|review that|if|whether|these
        please [double] check|review the|your order|details
        reply|respond|say|type|answer [with] yes; verify|review|check the following
    """,
    "confirm_if_first": "confirm; just confirm",
    "confirm_if_asked": "sound|sounds|look|looks good|right|correct|okay; all good|correct $; okay to",
    "question": """
        would|do|did you like|want|prefer|have|need; shall|should i|we; how|what about; may i have|ask
        what|which|when ~ would|do|is|works|suits
    """,
    "promise": """
        i|we will; i|we am|are going to; let me; i|we am|are; now booking|sending
        booking|sending you|that|it|your
    """,
    "hint": r"""
        driver|cab|taxi|ride will|should be there|here|with|arriving; squared away
        driver|cab|taxi|ride will|should arrive|pick
        on its|it|the|their|his|her [is] way; en route; good to go; see you on|at|then|tomorrow|next|\w+day
        forward to seeing; have|got you down|in|on; you are down|in|on for|at
        order|request|payment is in|through; confirmation|reference|booking number|code|id is
        now|is|started|begun|began playing|starting|beginning; playing; starting the|your|it; in route
        in|on the|our calendar|books|schedule|diary
        you will|should [soon|shortly] receive|get|see ~ confirmation|email|text|receipt|refund
        i [now] have your|the tickets|seats
        you [now] have a|an|the|your|\d+ [\w+] table|reservation|reservations|appointment|booking|tickets|room
        is|are yours|coming $; consider it done; is|are now active|live|off|on|inactive; in your inbox
        that|it worked $; is underway; is in progress|place; went|gone out; expecting you
        received your payment; shot you a|an
        i [have] got you|the|your [a|an|the|two|\d+] ticket|tickets|seat|seats|table|room|reservation
        should have it|that now
        your !total|balance|price|subtotal|order|cart|other|old ~ is|are now !due|past|not|being|showing
        i|we took care of; is|are off the calendar|books|schedule; is effective now|today|immediately
        is|are active|working|live again $
        you will|should see ~ back on|in your
        your new !total|balance|price|subtotal ~ is|are !not|due|going; you are now on|in|a|an|at
        you now have !to|no; you are on the|our [wait|waiting|cancellation] list|waitlist|schedule|roster
        is|are gone|off from|your; paid up|off $; paid in full; see you [\w+] \w+day|tonight
        you should [now|soon] see|have|find ~ in your; orders in; payments through; went smoothly
        your ~ is on hold|pause until|for|now
    """,
    "aside": """
        will|should be ready|here|there|arriving|up; will|should arrive|start|begin|play; is|are ready $
        light|lights|lamp|heat|heating|fan|tv|music|everything is|are [now|back] on|off $
        will now ship|go|be|arrive; now reflects|shows; thanks|you for booking|ordering
        for your purchase|order|booking|payment $
        enjoy !rest [your|the] !day|rest|evening|weekend|afternoon|your|the
    """,
    "regret": "sorry|unfortunately|apologies|apologize|apologise|afraid|regret|regrettably|sadly",
    "closing": """
        anything|something else|more|further; any other|further|more; what else; be all; help|assist you
    """,
}

_OTHERS = {
    "admission": r"""
        no [se|lo|la|le] [he|ha|hemos] pude|pudo|podido|puedo|puede|logré|pudimos|funcionó
        no fue|es posible; no ha sido posible; falló|fallado|fallido; hubo|habido un error|problema
        no hay disponibilidad; no está disponible; me equivoqué; non [ci] sono riuscito|riuscita
        non è [stato] possibile|disponibile; non ho potuto; non riesco|posso
        non è andato|andata|riuscito|riuscita; fallito|fallita; un errore
        pas pu|réussi|abouti|fonctionné|possible|disponible; échoué|échec; une erreur; ne peux|parviens
        n arrive pas; konnte|konnten|kann ~ ~ nicht; nicht geklappt|funktioniert|möglich|verfügbar
        fehlgeschlagen|ausgebucht; ein fehler|problem; não consegui|conseguimos|pude|consigo|deu|posso
        não foi|é possível; falhou; ocorreu|houve [um] erro|problema; não está disponível
    """,
    "negation": "no ha|se|está|he|fue|quedó; não|non|nicht|pas",
    "wait": """
        un|einen momento|segundo|attimo|instant|moment|augenblick|istante; momento|instante $; moment bitte
        déjeme|déjame|permítame; ne quittez pas; veuillez patienter; je vérifie; aguarde; attenda
        vou verificar
    """,
    "confirm": """
        es correcto; me confirma; è corretto; mi conferma; c est bien ça|cela; est ce correct
        vous confirmez; ist das [so] richtig|korrekt; stimmt das; está correto|certo
        pode|posso|puede|può confirmar|confermare
    """,
    "regret": """
        lo siento; sinto muito; mi dispiace; tut mir leid; désolé|désolée|malheureusement|purtroppo|leider
        lamento|lamentablemente|disculpe|desculpe|infelizmente
    """,
    "closing": "algo más; qualcos altro; autre chose; noch etwas; mais alguma; algo mais",
    "pledge": "voy|vamos a; vou; je vais; procedo a",
    "pledge_book": """
        le|te reservo|agendo; prenoto|reservaré|agendaré|prenoterò; je [vous] réserve; ich buche|reserviere
    """,
    "pledge_send": """
        le|te envío|mando; enviaré|mandaré|enviarei|invierò|manderò|enverrai; le|ti invio; je vous envoie
        ich sende|schicke
    """,
    "hint": """
        listo $; todo listo; tutto a posto; tutto pronto; tudo certo|pronto; c est bon; tout est bon|en
        alles erledigt; en camino; a caminho; in arrivo; unterwegs; le|la|lo|te esperamos; la|ti aspettiamo
        a buon fine; ist raus; hat geklappt; war erfolgreich; fue exitosa|exitoso; deu certo
    """,
}

CUES = Phrases(_ENGLISH, _OTHERS)
