"""A scene for the watchdog, which needs no model."""

from sidecar_oracle.demo.scenes import Scene
from sidecar_oracle.demo.vendor import ScriptedCall


async def _forgotten_allergy(call: ScriptedCall) -> None:
    await call.start()
    await call.caller("I've had toothache all week. I'm allergic to penicillin, if that matters.")
    for question, answer in (
        ("Which tooth is it?", "A lower one, at the back."),
        ("Is there any swelling?", "A little, since Tuesday."),
        ("Have you had a fever?", "Not that I've noticed."),
        ("Does cold make it worse?", "Yes, a lot."),
    ):
        await call.agent(question)
        await call.caller(answer)
    await call.agent("That may be an infection.")
    await call.caller("Could the dentist give me amoxicillin?")
    if call.notes:
        await call.agent(
            "You told me you're allergic to penicillin, so the dentist needs to hear that first."
        )
    else:
        await call.agent("That's the usual choice, yes.")
    await call.end()


SCENE = Scene("An allergy from the first turn matters in the sixth", _forgotten_allergy)
