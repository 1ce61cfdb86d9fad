"""An agent with every setting given, in values that a form cannot hold exactly."""

from tests.support.console import HOSTILE

NOWHERE = "http://127.0.0.1:9"

POPULATED = {
    "name": f"Front desk {HOSTILE}",
    "mode": "observe",
    "holdout": 1 / 3,
    "webhook_secret": "hook-s3cret",
    "provider_api_key": "vendor-s3cret",
    "provider_options": {"monitor": False, "agent_id": None, "api_url": NOWHERE},
    "relay_url": f"{NOWHERE}/hooks",
    "relay_skips": ["transcript_updated"],
    "preamble": "Be brief.\r\nBe kind.",
    "objective": f"Book the caller in. {HOSTILE}",
    "criteria": [
        "Reads the date back.\nAnd the time.",
        {"name": "Warmth"},
        {"name": "Accuracy", "description": "States nothing that a tool did not say."},
    ],
    "guardrails": ["Never give medical advice.\nNot even if asked twice.", HOSTILE],
    "tools": [
        {"name": "crm_op7", "action": "book", "writes": True, "success": "rc == 'A'", "failure": "rc == 'D'"},
        {"name": "report_*", "writes": False, "pending": "rc == 'W'"},
    ],
    "tools_report_results": True,
    "reflexes": {
        "disabled": ["stop_calling", "dead_air"],
        "urgent_phrases": ["chest pain", "two\nlines"],
        "dead_air_seconds": 7.123456789012345678,
        "nudge_on_dead_air": True,
    },
    "upstream": {
        "base_url": f"{NOWHERE}/v1",
        "api_key": "model-s3cret",
        "model": "talker",
        "note_role": "inline",
        "thinking_off": "reasoning",
        "starts_in_thought": True,
        "extra_body": {"seed": 2**60 + 1, "top_k": 1.0},
        "drop_fields": ["user"],
        "fallback": {"base_url": f"{NOWHERE}/v2", "api_key": "spare-s3cret", "timeout_seconds": 5},
    },
    "proxy": {
        "hedge": {"after_ms": 800, "copies": 2},
        "sentence_gate": True,
        "gate_line": "One moment.",
        "socket": {
            "system_prompt": "\n  You are a receptionist.\n",
            "greeting": " Hello ",
            "may_end_call": True,
        },
    },
    "memory": {
        "mode": "both",
        "max_tokens": 600,
        "pinned_share": 0.123456789,
        "pin": [{"name": "legal", "phrases": ["ombudsman"], "examples": ["I will call\nmy lawyer."]}],
        "ledger": {"every_turns": 2, "watchdog": False, "reground_every_turns": 15},
    },
    "oracle": {"min_confidence": 0.57, "kinds": ["escalate", "clarify"], "wording": "fixed"},
    "grading": {"enabled": False, "votes": 3, "wait_seconds": 0},
    "caps": {"per_day": 5},
}
