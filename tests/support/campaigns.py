"""A campaign, through the API."""

import itertools

from tests.support.waiting import eventually

ANY_HOUR = {"start": "00:00", "end": "24:00", "days": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]}
CONSENT = {"what": "Web form", "when": "2025-01-31T00:00:00Z"}

_unused = (f"+1212555{each}" for each in itertools.count(3000))


def numbers(count):
    """Ones that no other test has, since tests share an account and its do-not-call list."""
    return list(itertools.islice(_unused, count))


class Campaign:
    def __init__(self, agent, contacts=(), **plan):
        self.api = agent.server.api
        fast = {"calling_hours": ANY_HOUR, "calls_per_minute": 600, "max_concurrent_calls": 10}
        body = {"name": "Spring", "agent_id": agent.id, "region": "US", "consent": CONSENT, **fast, **plan}
        created = self.api.post("/v1/campaigns", json=body)
        assert created.status_code == 201, created.text
        self.id = created.json()["id"]
        self.url = f"/v1/campaigns/{self.id}"
        if contacts:
            assert self.upload(json=contacts).json()["added"] == len(contacts)

    def upload(self, **request):
        return self.api.post(f"{self.url}/contacts", **request)

    def do(self, action):
        response = self.api.post(f"{self.url}/{action}")
        assert response.status_code == 200, response.text
        return self

    def view(self):
        return self.api.get(self.url).json()

    def reaches(self, status):
        return eventually(lambda: (view := self.view())["status"] == status and view)

    def contacts(self):
        return self.api.get(f"{self.url}/contacts").json()["data"]

    def outcomes(self):
        """Each contact's outcome and attempts, once the campaign has finished."""
        self.reaches("finished")
        return [(each["outcome"], each["attempts"]) for each in self.contacts()]
