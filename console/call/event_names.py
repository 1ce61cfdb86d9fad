"""One line that says what an event of the log is."""

from console.call import wording
from console.call.fields import shortened
from console.frame.words import in_words
from reducer import events
from reducer.codec import type_name

_LONGEST = 140
_NAMES = {
    "configured": "The agent's settings were recorded",
    "call.started": "The call began",
    "call.ended": "The call ended",
    "speech.withdrawn": "The platform took a turn back",
    "interrupted": "The caller cut the agent off",
    "recording": "The recording became available",
    "history.seen": "The platform's history was read",
    "cursor.moved": "A place in the platform's messages was noted",
    "control.offered": "The platform said where whispers go",
    "sight.learned": "We learned what the platform shows of this call",
    "log.gap": "Some input was not stored",
    "tick": "A timer ran out",
    "oracle.ran": "The oracle ran",
    "ledger.distilled": "The ledger was brought up to date",
    "prompt.sent": "A prompt went to the agent's model",
    "call.graded": "The call was checked against its tools",
    "judgement.due": "The judge was asked",
    "call.judged": "The judge answered",
    "judge.failed": "The judge failed",
    "label.overruled": "A person reviewed a label",
}


def name_of(event: events.Event) -> str:
    return shortened(_described(event), _LONGEST)


def _described(event: events.Event) -> str:
    match event:
        case events.Speech():
            return f"{event.role.title()} {'said' if event.final else 'was saying'}: {event.text}"
        case events.Speaking():
            return f"{event.role.title()} {'began' if event.active else 'stopped'} speaking"
        case events.ToolCalled():
            return f"Tool called: {event.name}"
        case events.ToolReturned():
            return f"Tool answered: {event.name}" if event.name else "Tool answered"
        case events.WhisperIssued():
            return f"Whisper issued: {wording.occasion(event.decision.reason).lower()}"
        case events.WhisperUpdated():
            return f"Whisper: {wording.DELIVERIES[event.status].text.lower()}"
        case events.PlatformError():
            return f"Platform error: {event.message}"
        case events.Unrecognised():
            return f"A message of an unknown type: {event.name}"
        case events.ModelUsed():
            return f"A model was used, as the {event.usage.role}"
    name = type_name(event)
    return _NAMES.get(name) or in_words(name.replace(".", " "))
