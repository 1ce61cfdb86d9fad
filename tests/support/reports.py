"""Reading an agent's reports and what they add up to."""


def get(agent, path, **params):
    response = agent.server.api.get(f"/v1/{path}", params={"agent": agent.id, **params})
    assert response.status_code == 200, response.text
    return response.json()
