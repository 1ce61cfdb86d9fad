import pytest


@pytest.mark.parametrize("path", ["calls", "whispers", "reports", "objective/distribution", "objective/lift"])
def test_any_time_in_a_query_is_read_or_refused(server, path):
    def status(since):
        return server.api.get(f"/v1/{path}", params={"since": since}).status_code

    assert status("2026-01-01T00:00:00+23:00") == status("2026-01-01T00:00:00") == 200
    assert status("0001-01-01T00:00:00+23:59") == 422
