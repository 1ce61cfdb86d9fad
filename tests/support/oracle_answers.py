"""What a scripted model says as the oracle."""

ADVICE = "The caller sounds frustrated. Acknowledge that and slow down."
BELIEF = {"identity": "Dana", "intent": "book a cleaning", "emotion": "frustrated", "language": "en"}
QUIET = {"belief": BELIEF, "directive": None}


def advising(text=ADVICE, kind="empathise", confidence=0.9, **fields):
    return {"belief": BELIEF, "directive": {"kind": kind, "text": text, "confidence": confidence, **fields}}
