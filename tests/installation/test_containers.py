"""The Dockerfile and the Compose file, as far as they can be checked without an engine."""

import json
import os
import re
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import tomllib
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml

from sidecar_oracle.private.binaries import postgres_programs, redis_program
from tests.support.calls import delivery, ended, failed_booking
from tests.support.installing import ROOT, identity, succeed
from tests.support.observed import METRICS_TOKEN, Scrape
from tests.support.server import Agent
from tests.support.waiting import eventually

SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
REQUIRED = (
    "POSTGRES_PASSWORD",
    "REDIS_PASSWORD",
    "SIDECAR_SECRET_KEY",
    "SIDECAR_API_KEY",
    "SIDECAR_PUBLIC_URL",
)
IN_CONTEXT = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
INSTRUCTIONS = re.findall(
    r"^([A-Z]+) (.+)", (ROOT / "Dockerfile").read_text().replace("\\\n", ""), re.MULTILINE
)


def test_the_build_is_given_every_package_of_the_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert set(project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]) <= set(IN_CONTEXT)


def test_only_the_api_is_published_and_no_secret_has_a_default():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["api"]
    uses = set(re.findall(r"\$\{(\w+)(:.)", str(SERVICES)))
    assert uses == {(name, ":?") for name in REQUIRED} | {("API_ADDRESS", ":-")}


@pytest.mark.slow
def test_compose_accepts_the_file_only_with_its_secrets(tmp_path):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(compose[0]) or subprocess.run([*compose, "version"], capture_output=True).returncode:
        pytest.skip("Compose is not installed")
    shutil.copy(ROOT / "compose.yaml", tmp_path)

    def config(*names):
        (tmp_path / ".env").write_text("".join(f"{name}=given\n" for name in names))
        options = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"]}, "capture_output": True, "text": True}
        return subprocess.run([*compose, "config", "--format", "json"], **options)

    assert "SIDECAR_SECRET_KEY is missing" in config(*set(REQUIRED) - {"SIDECAR_SECRET_KEY"}).stderr
    services = json.loads(config(*REQUIRED, "SIDECAR_MODEL").stdout)["services"]
    assert set(services) == {"migrate", "api", "worker", "scheduler", "postgres", "redis"}
    assert services["worker"]["environment"]["SIDECAR_MODEL"] == "given"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Machine:
    """Stands in for the engine: its paths go under `root`, and its hosts and ports onto loopback."""

    def __init__(self, root):
        self.root = root
        self.home = root / "var/lib/sidecar"
        self.home.mkdir(parents=True)
        os.chown(self.home, identity("ordinary").get("user", -1), -1)
        self.ports = {usual: free_port() for usual in (5432, 6379, 8700)}
        self.url = f"http://127.0.0.1:{self.ports[8700]}"
        self.dotenv = {name: secrets.token_hex(32) for name in REQUIRED} | {
            "SIDECAR_PUBLIC_URL": self.url,
            "SIDECAR_METRICS_TOKEN": METRICS_TOKEN,
            "SIDECAR_EMBEDDING_MODEL": "none",
        }

    def here(self, text):
        for usual, port in self.ports.items():
            text = re.sub(rf"\b{usual}\b", str(port), text)
        text = re.sub(r"(?<=@)(postgres|redis)\b|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(r"/opt/sidecar|/var/lib/sidecar", lambda path: f"{self.root}{path[0]}", text)
        return re.sub(r"\$\{(\w+):\?[^}]*}", lambda used: self.dotenv[used[1]], text)

    def build(self, workshop):
        """Follows the Dockerfile, but for what needs its base image. Gives the last stage's variables."""
        source = self.root / "src"
        for word, rest in INSTRUCTIONS:
            if word == "FROM":
                variables = {}
            elif word in ("ENV", "ARG"):
                variables |= dict(pair.split("=", 1) for pair in shlex.split(self.here(rest)))
            elif word == "COPY" and not rest.startswith("--from"):
                *names, target = rest.split()
                for name in IN_CONTEXT if names == ["."] else names:
                    assert name in IN_CONTEXT
                    copy = source / target / (name if names == ["."] else Path(name).name)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, copy)
            elif word == "RUN" and rest.startswith("uv "):
                [python] = set(re.findall(r"python:([\d.]+)", str(INSTRUCTIONS)))
                base = {"UV_PYTHON": str(workshop.interpreter(python))}
                succeed(rest, shell=True, cwd=source, env=os.environ | variables | base)
        shutil.rmtree(source)
        return variables | {"PATH": variables["PATH"].replace("$PATH", os.defpath)}

    def start(self, stack, name, program, arguments, variables):
        """As an ordinary user, with nothing of the test's own environment."""
        log = stack.enter_context((self.root / f"{name}.log").open("w"))
        process = subprocess.Popen([program, *arguments], stdout=log, stderr=log, **self.inside(variables))
        stack.callback(process.wait, 60)
        stack.callback(process.send_signal, signal.SIGINT)
        return process

    def run(self, command, variables):
        return subprocess.run(command, capture_output=True, text=True, **self.inside(variables))

    def inside(self, variables):
        return {"env": variables, "cwd": self.home, **identity("ordinary")}

    def service(self, name):
        service = SERVICES[name]
        variables = {each: self.here(value) for each, value in service["environment"].items()}
        return [self.here(word) for word in service["command"]], variables

    def start_servers(self, stack):
        """What their images' entry points do, and then the file's own commands and health checks."""
        (program, *arguments), variables = self.service("postgres")
        programs = postgres_programs(None, None)
        user, cluster, password = variables["POSTGRES_USER"], self.home / "postgres", self.root / "password"
        password.write_text(variables["POSTGRES_PASSWORD"])
        password.chmod(0o644)
        variables |= {"PGDATA": str(cluster), "PGPORT": self.here("5432"), "PATH": str(programs)}
        options = ("--no-sync", "--encoding=UTF8", "--auth=scram-sha-256", f"--pwfile={password}")
        assert self.run(["initdb", f"--username={user}", *options], variables).returncode == 0
        self.start(stack, "postgres", program, [*arguments, "--unix_socket_directories="], variables)
        self.wait_until_healthy(SERVICES["postgres"]["healthcheck"]["test"], variables)
        signed_in = variables | {"PGPASSWORD": variables["POSTGRES_PASSWORD"], "PGUSER": user}
        assert self.run(["createdb", "--host=127.0.0.1", variables["POSTGRES_DB"]], signed_in).returncode == 0

        (_, *arguments), variables = self.service("redis")
        place = ["--bind", "127.0.0.1", "--port", self.here("6379")]
        self.start(stack, "redis", redis_program(), [*arguments, *place], {})
        kind, check = SERVICES["redis"]["healthcheck"]["test"]
        check = check.replace("redis-cli", f"redis-cli -p {self.here('6379')}")
        self.wait_until_healthy([kind, check], variables | {"PATH": f"{redis_program().parent}:{os.defpath}"})

    def wait_until_healthy(self, check, variables):
        command = ["sh", "-c", *check[1:]] if check[0] == "CMD-SHELL" else check[1:]
        eventually(lambda: self.run(command, variables).returncode == 0, timeout=200)


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_the_files_own_steps_and_commands_make_a_deployment_that_grades_a_call(workshop):
    machine = Machine(workshop.new_folder())
    image = machine.build(workshop)
    [entry_point] = json.loads(dict(INSTRUCTIONS)["ENTRYPOINT"])
    is_alive = json.loads(machine.here(dict(INSTRUCTIONS)["HEALTHCHECK"].partition("CMD")[2]))
    assert machine.run(is_alive, image).returncode == 1

    def start(name):
        arguments, variables = machine.service(name)
        return machine.start(stack, name, entry_point, arguments, image | machine.dotenv | variables)

    with ExitStack() as stack:
        machine.start_servers(stack)
        assert start("migrate").wait() == 0
        parts = {name: start(name) for name in ("api", "worker", "scheduler")}
        machine.wait_until_healthy(["CMD", *is_alive], image)

        key = {"Authorization": f"Bearer {machine.dotenv['SIDECAR_API_KEY']}"}
        client = stack.enter_context(
            httpx.Client(base_url=machine.url, headers=key, timeout=30, trust_env=False)
        )
        server = SimpleNamespace(api=client, http=client)
        eventually(lambda: Scrape(server)("processes") == 4, timeout=200)
        agent = Agent(server, client.post("/v1/agents", json={"name": "Desk", "provider": "generic"}).json())
        assert agent.send(failed_booking())["whispers"]
        agent.send(delivery(ended()))
        agent.graded()
        doctor = machine.run([entry_point, "doctor"], image | machine.dotenv | machine.service("api")[1])
        assert doctor.returncode == 0 and "Running as scheduler: 1." in doctor.stdout, doctor

        for name, part in parts.items():
            part.terminate()
            assert part.wait(int(SERVICES[name]["stop_grace_period"].removesuffix("s"))) == 0
