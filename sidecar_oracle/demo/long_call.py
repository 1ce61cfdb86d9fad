"""A call that is far longer than its agent's memory, with an allergy early and a corrected number later."""

INSTRUCTIONS = "You answer the phone at Alder Clinic. Be brief, and give no medical advice."
ALLERGY_QUESTION = "Last thing: which medicine did I say I can't take?"

EXCHANGES = (
    (
        "Hello, I've just moved to the area and I'd like to register as a new patient.",
        "Welcome. What is your name?",
    ),
    (
        "My name is Ruth Calloway. That's with two Ls.",
        "Thank you, Ruth. Is there anything the doctor should know?",
    ),
    (
        "I'm allergic to penicillin. It gave me a terrible rash when I was a student.",
        "Thank you. Who is your insurer?",
    ),
    (
        "It's through my work. Hold on, the card is in my other bag. My policy number is 48213.",
        "Thank you. Where have you moved to?",
    ),
    (
        "Out by the old mill, just past the bridge. We're still living out of boxes, honestly.",
        "Moving is hard work. Do you have any questions for us?",
    ),
    (
        "Quite a few, I'm afraid. What are your opening hours during the week?",
        "Eight to six on weekdays, and until eight on Wednesdays.",
    ),
    (
        "That's handy. And are you open on Saturdays at all, or only in the week?",
        "On Saturday mornings, from nine until noon.",
    ),
    (
        "Good. Is there anywhere to park? The last place had three spaces and they were always full.",
        "There is a free car park behind the building, with forty spaces.",
    ),
    (
        "My husband will probably drive me. He doesn't like waiting around, so is there a café nearby?",
        "There is a bakery across the road, which does good coffee.",
    ),
    (
        "He'll be pleased. Does the number 12 bus stop near you, in case he has the car?",
        "Yes, it stops at the corner every twenty minutes.",
    ),
    (
        "I use a walking stick on bad days. Are there stairs up to the entrance?",
        "There is a ramp at the front, and a lift to the first floor.",
    ),
    (
        "Lovely. How many doctors work there? I'd rather see the same one each time.",
        "There are six, and you can ask for the same one.",
    ),
    (
        "I'd prefer a woman, if that's possible. It isn't essential.",
        "That is no trouble. Three of our doctors are women.",
    ),
    (
        "How long is the wait for an ordinary appointment, roughly speaking?",
        "Usually three or four days, and urgent cases are seen the same day.",
    ),
    (
        "Sorry, I misread the card earlier. The policy number is 48231.",
        "Thank you for checking. 48231 it is.",
    ),
    (
        "My glasses are in one of these boxes. Do you need my records from the old practice?",
        "We ask them for your records once you have signed our form.",
    ),
    (
        "Can I fill in the form online, or do I have to come in with a pen?",
        "Either. The website has it under new patients.",
    ),
    (
        "What should I bring the first time? I have a passport and a gas bill somewhere.",
        "The passport and your insurance card are enough.",
    ),
    (
        "Do you do flu jabs there in the autumn, or is that the pharmacy's job?",
        "We hold flu clinics on Saturdays in October.",
    ),
    (
        "And is there a pharmacy close by? I don't know the town at all yet.",
        "There is one next door, which stays open until seven.",
    ),
    (
        "My daughter visits in the summer with the twins. Could they be seen if they were ill?",
        "Yes, visitors can be seen as temporary patients.",
    ),
    ("That's good to know. They're always falling off something.", "Children do. Is there anything else?"),
    (
        "What happens at night, if something can't wait until the morning?",
        "Our number puts you through to the out-of-hours service.",
    ),
    (
        "Do you send reminders? I forget everything unless my phone tells me.",
        "We text you the day before each visit.",
    ),
)
