import pytest

from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import default_data_dir, hold_data_dir

HOLDER = """
import sys
from sidecar_oracle.private.folder import hold_data_dir
with hold_data_dir(sys.argv[1]):
    print("held")
    input()
"""


def test_a_taken_folder_is_one_line_and_is_free_once_its_holder_is_killed(tmp_path, processes):
    holder, _ = processes.start(HOLDER, tmp_path)
    with pytest.raises(StartupError) as taken, hold_data_dir(tmp_path):
        pass
    assert str(taken.value) == (
        f"The data folder {tmp_path} is in use by another sidecar (pid {holder.pid}): "
        "stop it, or pass another --data-dir."
    )
    holder.kill()
    with hold_data_dir(tmp_path) as held:
        assert held == tmp_path


def test_a_folder_is_made_private_and_held_under_any_of_its_names(tmp_path):
    folder = tmp_path / "new" / "data"
    (tmp_path / "link").symlink_to(folder)
    with hold_data_dir(folder), pytest.raises(StartupError, match="in use"), hold_data_dir(tmp_path / "link"):
        pass
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_file_is_not_a_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StartupError, match="it is not a folder"), hold_data_dir(tmp_path / "file"):
        pass


def test_the_default_folder_follows_an_absolute_xdg_data_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", "relative")
    assert default_data_dir() == tmp_path / ".local/share/sidecar-oracle"
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert default_data_dir() == tmp_path / "sidecar-oracle"
