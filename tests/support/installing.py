"""Clean environments outside the checkout, in a folder that an ordinary user can read."""

import os
import pwd
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import pytest

from sidecar_oracle.private import conda_install

ROOT = Path(__file__).parents[2]

_SECONDS = 900
# A first run may fetch Postgres or Redis, so it keeps what a machine needs to reach conda-forge.
_KEPT = ("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "SIDECAR_CONDA_CHANNEL")


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=_SECONDS, umask=0o022, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def identity(user):
    """What makes a subprocess run as "root" or as an "ordinary" user."""
    if os.geteuid() != 0:
        return pytest.skip("the tests are not run as root") if user == "root" else {}
    nobody = pwd.getpwnam("nobody")
    return {} if user == "root" else {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Workshop:
    def __init__(self, folder):
        folder.chmod(0o755)
        self.folder = folder
        self._interpreters = {}

    @cached_property
    def repository(self):
        """The working tree as one commit, with the changes that are not committed yet."""
        if not (ROOT / ".git").exists():
            pytest.skip("this is not a git checkout")
        copy = self.folder / "repository"
        listed = succeed("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
        for name in listed.split("\0"):
            if (ROOT / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, copy / name)
        settings = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
        for command in (("init",), ("add", "."), (*settings, "commit", "--no-verify", "--message", "All")):
            succeed("git", *command, cwd=copy)
        return copy

    @cached_property
    def built(self):
        """Each wheel is built from its sdist, which shows that the sdist is whole."""
        succeed("uv", "build", "--all-packages", "--out-dir", self.folder / "dist", cwd=self.repository)
        return self.folder / "dist"

    def requirement(self, package, source):
        if source == "git":
            return f"git+{self.repository.as_uri()}" + ("#subdirectory=client" if package == "client" else "")
        name = "sidecar_oracle_client" if package == "client" else "sidecar_oracle"
        [file] = self.built.glob(f"{name}-*.{'whl' if source == 'wheel' else 'tar.gz'}")
        return file

    def install(self, package, source, version, installer="uv", *options):
        """With the newest dependencies that the package allows, not the lock's. Gives the scripts' folder."""
        place = self.new_folder()
        seed = ["--seed"] if installer == "pip" else []
        succeed("uv", "venv", "--no-project", *seed, "--python", self.interpreter(version), place, cwd=place)
        python = place / "bin" / "python"
        command = [python, "-m", "pip", "install"] if seed else ["uv", "pip", "install", "--python", python]
        succeed(*command, *options, self.requirement(package, source), cwd=place)
        return python.parent

    def interpreter(self, version):
        """The machine's own if an ordinary user can run it, or else conda-forge's."""
        if version not in self._interpreters:
            found = (shutil.which(f"python{version}", path=entry) for entry in os.get_exec_path())
            usable = (python for python in found if python and _runs_for_anyone(python))
            self._interpreters[version] = next(usable, None) or self._fetch_python(version)
        return self._interpreters[version]

    def run(self, user, *command, **settings):
        """In a new home, from a project whose packages have the names of ours and of our libraries'."""
        who, home = identity(user), self.new_folder()
        for name in ("adapters", "memory", "migrations", "reducer", "console", "celery"):
            (home / name).mkdir()
            (home / name / "__init__.py").write_text(f"raise SystemExit('the folder\\'s own {name} ran')")
        os.chown(home, who.get("user", -1), who.get("group", -1))
        environment = {name: os.environ[name] for name in _KEPT if name in os.environ}
        environment |= {"PATH": os.defpath, "HOME": str(home), "LANG": "C.UTF-8", **settings}
        return succeed(*command, cwd=home, env=environment, stdin=subprocess.DEVNULL, **who)

    def new_folder(self):
        folder = Path(mkdtemp(dir=self.folder))
        folder.chmod(0o755)
        return folder

    def _fetch_python(self, version):
        prefix, channel = self.new_folder(), os.environ.get("SIDECAR_CONDA_CHANNEL", "conda-forge")
        wanted = (channel, f"python {version}.*", prefix, self.folder / "downloads")
        done = subprocess.run([sys.executable, "-P", conda_install.__file__, *wanted], capture_output=True)
        if done.returncode != 0:
            pytest.skip(f"there is no Python {version} here, and conda-forge's gave {done.stdout.decode()}")
        return prefix / "bin" / "python"


def _runs_for_anyone(python):
    try:
        tried = subprocess.run([python, "-c", ""], capture_output=True, cwd="/", **identity("ordinary"))
    except OSError:
        return False
    return tried.returncode == 0
