"""Words of medicine, safety and personal detail in English, Spanish, Italian, French and German.

The detector sees each one's class as well as the word, and so treats a drug that it never met in training
like one that it did. Words are written without case or accents.
"""

import re

_CLASSES = {
    "drug": """
        warfarin warfarina warfarine coumadin apixaban eliquis rivaroxaban xarelto dabigatran pradaxa edoxaban
        heparin heparina eparina heparine sintrom marcumar previscan clopidogrel plavix ticagrelor brilinta
        aspirin aspirina aspirine insulin insulina insuline lantus humalog novolog metformin metformina
        metformine ozempic glipizide gliclazide jardiance digoxin digoxina amiodarone nitroglycerin nitrates
        furosemide lasix spironolactone lithium litio sertraline zoloft fluoxetine prozac citalopram lexapro
        escitalopram venlafaxine bupropion phenelzine maoi maois ssri ssris clozapine quetiapine seroquel
        olanzapine risperidone xanax valium lamotrigine lamictal levetiracetam keppra valproate depakote
        carbamazepine tegretol phenytoin dilantin gabapentin pregabalin methotrexate tacrolimus ciclosporin
        cyclosporine azathioprine prednisone prednisolone cortisone cortisona kortison hydrocortisone steroids
        humira tamoxifen isotretinoin accutane levothyroxine synthroid thyroxine eutirox levothyrox methadone
        buprenorphine suboxone naltrexone naloxone disulfiram morphine morfina morphin codeine codeina codein
        oxycodone tramadol fentanyl opioids opiates penicillin penicilina penicillina penicilline amoxicillin
        sulfa sulpha bactrim cipro ibuprofen ibuprofeno ibuprofene naproxen diclofenac nsaids paracetamol
        tylenol metamizol albuterol salbutamol ventolin ventoline symbicort advair epipen epinephrine
        adrenaline adrenalina adrenalin glucagon allopurinol lipitor viagra adderall antibiotics antibioticos
        antibiotici antibiotiques antibiotika thinner thinners blutverdunner anticoagulant anticoagulants
        anticoagulante anticoagulantes anticoagulanti immunosuppressants blockers betablocker statins
        anaesthetic anesthetic anaesthesia anesthesia anestesia anesthesie narkose lidocaine novocaine
    """,
    "condition": """
        diabetes diabetic diabetico diabetica diabete diabetique diabetiker diabetikerin epilepsy epileptic
        epilepsia epilessia epilepsie epileptique asthma asthmatic asma asthme asthmatique copd epoc emphysema
        coeliac celiac celiaco celiaca celiachia coeliaque zoliakie haemophilia hemophilia hemofilia emofilia
        hemophile willebrand sickle anaemia anemia leukaemia leukemia lymphoma cancer tumour tumor krebs chemo
        chemotherapy quimio quimioterapia chemio chimio radiotherapy dialysis dialisis dialisi dialyse
        transplant trasplante trapianto greffe stroke ictus avc schlaganfall infarto infarctus herzinfarkt
        angina arrhythmia fibrillation afib aneurysm hypertension hipertension bluthochdruck thrombosis
        trombosis trombosi thrombose embolism clot clots dvt dementia demencia demenza demence demenz
        alzheimer alzheimers parkinson parkinsons sclerosis lupus crohn colitis cirrhosis hepatitis hiv
        addison narcolepsy apnea apnoea glaucoma osteoporosis myasthenia dystrophy palsy fibrosis g6pd pku
        porphyria favism favismo hyperthermia pregnant pregnancy embarazada embarazo incinta gravidanza
        enceinte grossesse schwanger preeclampsia trimester breastfeeding blind ciego ciega cieco cieca
        aveugle deaf sordo sorda sourd sourde gehorlos paralysed paralyzed paraplegic quadriplegic amputee
        autistic autism bipolar schizophrenia ptsd suicidal concussion vertigo migraine migraines dysphagia
        immunocompromised neutropenic hypoglycemia hypoglycemic hypo hypos intolerant intolerance intolerante
        intollerante unvertraglichkeit photosensitive claustrophobic alcoholic sober spleen kidney kidneys
        rinon rene niere
    """,
    "aid": """
        pacemaker marcapasos herzschrittmacher schrittmacher defibrillator desfibrilador defibrillatore
        defibrillateur icd stent stents shunt implant implants implante impianto implantat cochlear valve
        catheter stoma colostomy ventilator cpap oxygen oxigeno ossigeno oxygene sauerstoff concentrator
        inhaler inhalador inalatore inhalateur nebulizer nebuliser injector wheelchair ruedas rotelle roulant
        rollstuhl walker rollator andador deambulatore deambulateur crutches muletas stampelle bequilles
        krucken cane prosthetic prosthesis protesis protesi prothese tracheostomy shrapnel neurostimulator
    """,
    "allergen": """
        peanut peanuts nut nuts walnuts cashews almonds hazelnuts pecans pistachios shellfish shrimp prawns
        crab lobster mussels oysters clams squid sesame tahini soy soya gluten wheat buckwheat dairy lactose
        eggs mustard celery lupin sulphites sulfites kiwi strawberries mango avocado chickpeas lentils fava
        latex iodine nickel chlorhexidine bee bees wasp wasps hornet hornets sting stings stung dander pollen
        cacahuetes cacahuete mani nueces almendras avellanas marisco mariscos gambas camarones huevo lactosa
        sesamo abeja abejas avispa avispas picadura yodo arachidi noci nocciole mandorle crostacei gamberi
        cozze uova glutine lattosio lattice ape api vespa vespe puntura fragole arachide arachides cacahuetes
        noix noisettes amandes crustaces crevettes oeufs abeille abeilles guepe guepes piqure fraises iode
        erdnusse erdnuss nusse haselnusse walnusse mandeln garnelen meeresfruchte sellerie senf sesam laktose
        biene bienen bienenstich wespe wespen wespenstich erdbeeren jod kontrastmittel
    """,
    "reaction": """
        hives rash welts swell swells swelled swelling swollen puffs throat airway windpipe tongue wheeze
        wheezing breathe breathing choke chokes choking suffocate faint faints fainted collapse collapses
        collapsed unconscious blackouts seizure seizures seize convulsions bleed bleeding vomit vomiting shock
        coma ambulance hospital hospitalised hospitalized icu paramedics resuscitated fatal dizzy palpitations
        ronchas hincha hinchan garganta ahogo respirar desmayo convulsiones urgencias ambulancia sangrado
        orticaria gonfia gonfiano gola soffoco respirare svengo convulsioni soccorso ospedale ambulanza
        urticaire gonfle gonflent gorge etouffe respirer evanouis urgences hopital samu oedeme malaise
        ausschlag schwillt atemnot ohnmachtig ohnmacht krampfanfalle anfalle notaufnahme krankenhaus notarzt
    """,
    "care": """
        doctor doctors gp surgeon cardiologist oncologist neurologist psychiatrist consultant midwife nurse
        pharmacist prescribed prescription medication medications meds medicine pills tablets dose injections
        injection inject mg milligrams diagnosed surgery operation medico medica cardiologo pastillas
        medicacion receta operaron dosis dottore pastiglie compresse farmaco farmaci terapia operato operata
        medecin cardiologue comprimes cachets traitement medicament opere operee arzt arztin kardiologe
        tabletten medikament medikamente spritze spritzen operiert
    """,
    "body": """
        heart lung lungs liver blood chest spine brain bowel artery veins bones hip pelvis skull pulse corazon
        pulmon pulmones higado sangre pecho columna cerebro cadera huesos rinones cuore polmone polmoni fegato
        sangue petto torace cervello femore ossa reni cœur coeur poumon poumons foie poitrine thorax cerveau
        hanche reins herz herzen lunge leber blut brust wirbelsaule gehirn hufte knochen nieren
    """,
    "danger": """
        restraining stalker stalking abusive abuser threatened threatening violent overdose overdosed suicide
        monoxide fumes sparking alejamiento maltrato amenaza amenazo minaccia minacciato menace menacee
        bedroht kontaktverbot
    """,
    "kin": """
        wife husband partner son daughter mother mum mom father dad sister brother grandma grandpa grandmother
        grandfather granddaughter grandson aunt uncle niece nephew cousin twins toddler baby neighbour
        neighbor fiance fiancee roommate flatmate landlord boss assistant colleague esposa esposo marido mujer
        hijo hija madre padre hermana hermano abuela abuelo vecina vecino moglie marito figlio figlia sorella
        fratello nonna nonno femme mari fils fille mere pere soeur frere voisine voisin frau mann sohn tochter
        mutter vater schwester bruder oma opa nachbarin nachbar
    """,
    "amending": """
        actually correction corrected instead meant misspoke misread misremembered mistake mistaken wrong
        scratch disregard changed change switched swapped moved updated reset mixed backwards oops whoops
        equivoque equivocado equivocada confundi confundido corrijo rectifico correccion cambiado cambiaron
        cambio error sbagliato sbagliata correggo rettifico correzione anzi cambiato cambiata confuso errore
        trompe trompee erreur rectifie corrige plutot finalement confondu changement desormais korrektur
        korrigiere falsch vertan geirrt verwechselt geandert stattdessen fehler irrtum umgestellt meinte
    """,
    "identifier": """
        name surname code pin password passphrase reference account policy membership address postcode
        extension plate passport birthday anniversary apellido nombre codigo clave direccion cumpleanos
        cognome nome codice indirizzo compleanno nom digicode adresse anniversaire nachname kennwort
        geburtstag
    """,
    "colour": """
        red blue green yellow orange purple pink brown grey gray silver beige navy teal maroon turquoise
        crimson lilac violet khaki olive burgundy tartan striped rojo roja azul verde amarillo gris rosso
        rossa blu giallo grigia rouge bleu vert jaune grise roten blauen grunen gelben grauen
    """,
    "number": """
        zero two three four five six seven eight nine eleven twelve twenty thirty forty fifty sixty seventy
        eighty ninety cero dos tres cuatro cinco seis siete ocho nueve quattro cinque sette otto nove deux
        trois quatre cinq sept huit neuf null eins zwei drei vier funf sechs sieben acht neun
    """,
}

WORD_CLASS = {word: name for name, listed in _CLASSES.items() for word in listed.split()}

# Long words are known by their beginnings too, which covers inflections, cognates and German compounds.
_BEGINNING = 7
_CLASS_BY_BEGINNING = {
    word[:_BEGINNING]: name
    for word, name in WORD_CLASS.items()
    if len(word) >= _BEGINNING and name in ("drug", "condition", "allergen", "reaction")
}

_DRUG_ENDING = re.compile(
    r"(?:pril|olol|sartan|statin|dipin|prazol|azepam|azolam|cillin|mycin|micin|floxacin|cyclin|oxetin|triptan"
    r"|[iu]mab|tinib|gliptin|gliflozin|glutid|xaban|parin|thiazid|semid|olimus|apin|idon|ovir|tyline?)[aeo]?$"
)
_CONDITION_ENDING = re.compile(r"(?:itis|osis|[ae]emia|opathy|plegia|ectomy|ostomy|syndrome?|cardia|lepsy)$")
_ALLERGY = re.compile(r"al+erg|anaphyla|anafila")


def word_class(word: str) -> str | None:
    if (known := WORD_CLASS.get(word)) is not None:
        return known
    if word.isdigit():
        return f"digits{min(len(word), 5)}"
    if not word.isalpha():
        return None if word == "?" else "code"
    if _ALLERGY.search(word):
        return "allergy"
    if (known := _CLASS_BY_BEGINNING.get(word[:_BEGINNING])) is not None:
        return known
    if len(word) >= 8 and _DRUG_ENDING.search(word):
        return "drug"
    return "condition" if len(word) >= 8 and _CONDITION_ENDING.search(word) else None
