"""An account that holds one of everything that a route's path can name."""

from uuid import uuid4

from tests.support import memory_runs
from tests.support.calls import CLAIM, FAILURE, agent_says, called, caller, delivery, ended, returned
from tests.support.campaigns import Campaign
from tests.support.factory import MONDAY, factory_agent
from tests.support.populated import NOWHERE, POPULATED
from tests.support.server import new_account
from tests.support.simulated import play
from tests.support.waiting import eventually
from tests.support.webhooks import ok

# In what callers say or give, and in what only the account's people write.
SPOKEN, WRITTEN = "quinsy", "Marigold"
NUMBER = "+12025550177"

_DIARY = {"timezone": "UTC", "hours": {"mon": "09:00-17:00"}, "services": [{"name": "visit", "minutes": 30}]}


class Furnished:
    """`ids` fills a path's parameters, and `secrets` are what only a key that may write can be shown."""

    def __init__(self, server, model):
        self.account = account = new_account(server)
        api = account.api
        widget = {"origins": ["https://www.example.com"]}
        agent = factory_agent(account, model, name=WRITTEN, toolbox={"appointments": _DIARY}, widget=widget)
        hook = self._made("/v1/webhooks", url=f"{NOWHERE}/url-s3cret-url-s3cret-url-s3cret")
        plain = account.agent(name=WRITTEN)
        said = (
            caller(f"I have {SPOKEN}."),
            called(),
            returned(FAILURE),
            agent_says(f"{CLAIM[:-1]}, for {SPOKEN}."),
        )
        plain.send(delivery({"type": "call.started", "caller_number": NUMBER}, *said, ended()))
        run = play(api, {"agent": agent.id}, {"script": [f"I have {SPOKEN}."]})
        call, path = plain.graded(), f"/v1/agents/{agent.id}"
        contacts = Campaign(agent, [{"phone": NUMBER}], name=WRITTEN)
        self._made("/v1/do-not-call", 200, phone="+12025550178")
        self.chat_call_id = run["scenarios"][0]["pairs"][0]["supervised"]["call_id"]
        self.ids = {
            "account_id": account.account_id,
            "agent_id": agent.id,
            "call_id": call["id"],
            "finding_id": call["findings"][0]["id"],
            "appointment_id": self._made(f"{path}/appointments", starts_at=f"{MONDAY}T09:00", name=SPOKEN)[
                "id"
            ],
            "version": self._made(f"{path}/directives", text="Read the date back.")["version"],
            "campaign_id": contacts.id,
            "list_id": contacts.id,
            "webhook_id": hook["id"],
            "delivery_id": self._made(f"/v1/webhooks/{hook['id']}/test", 202)["id"],
            "evaluation_id": memory_runs.stored(account, memory_runs.run())["id"],
            "run_id": run["id"],
            "key_id": ok(api.get("/v1/keys/current"))["id"],
            "phone": "+12025550178",
            "message_id": uuid4(),
            **self._rows_that_need_a_vendor(agent),
            "number": 1,
            "repeat": 1,
            "part": "model",
            "use": "llm",
            "action": "reject",
        }
        every_setting = account.agent("elevenlabs", **POPULATED)
        self.secrets = [
            "s3cret",
            hook["secret"],
            ok(api.get(f"{path}/widget"))["token"],
            *(token_in(each, use) for each in (agent, plain, every_setting) for use in TOKEN_USES),
        ]
        self.agents = agent, plain, every_setting
        eventually(lambda: not account.sql("SELECT 1 FROM work WHERE call_id = %s", call["id"]))

    def _made(self, path, status=201, /, **body):
        return ok(self.account.api.post(path, json=[body] if status == 200 else body), status)

    def _rows_that_need_a_vendor(self, agent):
        owners = {"account_id": self.account.account_id, "agent_id": agent.id}
        numbers = {"agent_number": "+12025550100", "caller_number": NUMBER}
        rows = {
            "number_id": ("phone_numbers", {**owners, "number": "+12025550100", "status": "released"}),
            "phone_call_id": (
                "phone_calls",
                {**owners, **numbers, "direction": "inbound", "status": "completed", "ended_at": "now"},
            ),
            "step_id": ("optimizer_steps", {"agent_id": agent.id, "trigger": "request", "status": "failed"}),
        }
        ids = {name: uuid4() for name in rows}
        for name, (table, row) in rows.items():
            self.account.sql(
                f"INSERT INTO {table} (id, {', '.join(row)}) VALUES (%s{', %s' * len(row)})",
                *(ids[name], *row.values()),
            )
        return ids


TOKEN_USES = ("webhook", "stream", "llm", "pull")


def token_in(agent, use):
    return agent.fields[f"{use}_url"].rpartition("/")[2]
