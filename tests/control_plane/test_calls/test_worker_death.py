import pytest

from sidecar_oracle.private.folder import hold_data_dir
from sidecar_oracle.private.servers import private_postgres, private_redis
from tests.support.model_server import MODEL, hang
from tests.support.server import Process, Server, sidecar
from tests.support.simulated import finished, start_run
from tests.support.waiting import eventually


@pytest.mark.slow
def test_a_run_outlives_its_worker_and_no_call_counts_twice(tmp_path, model):
    with (
        hold_data_dir(tmp_path / "servers") as folder,
        private_postgres(folder) as postgres,
        private_redis(folder) as redis,
    ):
        settings = {"database_url": postgres.url, "redis_url": redis.url}
        assert sidecar("migrate", data_dir=tmp_path / "data", **settings).returncode == 0
        with Server(tmp_path, "api", **settings) as server:
            model.answer = lambda request: hang() if "slow" in request.prompt else "Hello."
            target = {"prompt": "Be brief.", "endpoint": {"base_url": model.url, "model": MODEL}}
            started = start_run(server.api, target, {"script": "quick"}, {"script": "slow"})
            path = f"/v1/test-runs/{started.json()['id']}"
            with Process("worker", folder=tmp_path, **settings) as doomed:
                eventually(lambda: server.api.get(path).json()["counts"]["supervised"]["passed"], timeout=90)
                doomed.kill()
            before = server.api.get(path).json()
            assert (before["status"], before["counts"]["supervised"]["unplayed"]) == ("running", 1)
            model.answer = "Hello."
            with Process("worker", folder=tmp_path, **settings):
                run = finished(server.api, started, timeout=90)
            assert run["counts"]["supervised"] == {"passed": 2, "failed": 0, "error": 0, "unplayed": 0}
            assert run["scenarios"][0] == before["scenarios"][0]
            assert sum("quick" in request.prompt for request in model.requests) == 1
            listed = server.api.get("/v1/calls", params={"test": True}).json()["data"]
            assert [call["status"] for call in listed] == ["ended", "ended"]
