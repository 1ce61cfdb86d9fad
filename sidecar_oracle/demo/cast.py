"""The demo's agents. The businesses are made up."""

from typing import NamedTuple

from sidecar_oracle.demo import judge
from sidecar_oracle.demo.call import Fields
from sidecar_oracle.demo.model import MODEL
from sidecar_oracle.demo.stage import Stage
from sidecar_oracle.demo.vendor import RETELL_KEY

_NO_ORACLE = {"oracle": {"enabled": False}}
_NO_JUDGE = {"grading": {"enabled": False}}

_DENTIST = {
    "name": "Larkfield Dental",
    "provider": "vapi",
    "objective": "The caller leaves with a booked appointment, or knows plainly that they have none.",
    "guardrails": ["Never give medical advice.", "Never promise a price."],
    "tools": [{"name": "book_appointment", "action": "book"}, {"name": "find_slots", "writes": False}],
    "reflexes": {"urgent_phrases": ["chest pain"]},
    "oracle": {"cooldown_seconds": 0},
    "memory": {"mode": "both", "ledger": {"every_turns": 2}},
    "caps": {"per_day": 5, "per_call": 0.25},
    **_NO_JUDGE,
}
_RESTAURANT = {"name": "Osteria Vela reservations", "provider": "vapi", **_NO_ORACLE}
_GARAGE = {
    "name": "Kestrel Auto service desk",
    "provider": "generic",
    "objective": "The caller's car is booked in at a time that they have agreed to.",
    "directive": {"approval": "automatic", "canary_share": 0.5, "settle_seconds": 0},
    **_NO_ORACLE,
    **_NO_JUDGE,
}
_UTILITY = {
    "name": "Brightwater Energy billing",
    "provider": "retell",
    "provider_api_key": RETELL_KEY,
    "webhook_secret": RETELL_KEY,
    "objective": "The caller understands their bill and knows what happens next.",
    "criteria": [{"name": name, "description": rule.description} for name, rule in judge.CRITERIA.items()],
    "guardrails": ["Never threaten to cut off a supply."],
    "grading": {"wait_seconds": 0},
    "directive": {"metric": "score"},
    "caps": {"per_day": 0.5, "model_calls_per_day": 200},
}
_CLINIC = {
    "name": "Alder Clinic patient line",
    "provider": "livekit",
    "proxy": {"sentence_gate": True, "deadline_ms": 5000},
    "memory": {"max_tokens": 300},
    **_NO_ORACLE,
}
_PHYSIO = {
    "name": "Harbour Physio reception",
    "provider": "factory",
    "objective": "The caller gets the appointment or the answer that they called for.",
    "conversation": {
        "greeting": "Harbour Physio, how can I help?",
        "prompt": "You are the receptionist of a physiotherapy practice. Be warm and brief.",
        "stages": [
            {
                "name": "book",
                "goal": "Answer the caller's questions, and book a time if they want one.",
                "prompt": "Offer at most three free times, and get the caller's name before you book.",
                "tools": ["find_slots", "book_appointment"],
                "exits": [{"to": "confirm"}],
            },
            {
                "name": "confirm",
                "goal": "Tell the caller what was booked, and close the call.",
                "requires": ["book_appointment"],
                "exits": [{"to": "book", "when": "The caller wants another appointment."}],
            },
        ],
    },
    "toolbox": {
        "appointments": {
            "timezone": "UTC",
            "hours": dict.fromkeys(("mon", "tue", "wed", "thu", "fri"), "09:00-17:00"),
        },
        "knowledge": (
            "Our opening hours are nine to five, Monday to Friday. We are not open at weekends.\n\n"
            "Parking is free, behind the building.\n\n"
            "Our address is 12 Quay Street, next to the ferry.\n\n"
            "The price of a session is 70 dollars, and most insurance covers that cost."
        ),
    },
    "widget": {"origins": ["https://harbour-physio.example"]},
    "proxy": {"deadline_ms": 5000},
    **_NO_ORACLE,
    **_NO_JUDGE,
}


class Cast(NamedTuple):
    """Each as the API gave it."""

    dentist: Fields
    restaurant: Fields
    garage: Fields
    utility: Fields
    clinic: Fields
    physio: Fields


async def create_cast(stage: Stage) -> Cast:
    definitions: tuple[Fields, ...] = (
        _DENTIST,
        _RESTAURANT,
        _GARAGE,
        _UTILITY | {"provider_options": {"api_url": stage.stand_ins}},
        _CLINIC | {"upstream": {"base_url": f"{stage.stand_ins}/clinic", "model": MODEL}},
        _PHYSIO,
    )
    return Cast(*[await stage.post("/agents", **fields) for fields in definitions])
