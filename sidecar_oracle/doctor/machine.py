"""The data folder, its disk, and this shell's limits."""

import os
import resource
import shutil
from collections.abc import Iterator

from sidecar_oracle.deployment import Deployment
from sidecar_oracle.doctor.check import Check

_GIB = 2**30
_LEAST_FREE = _GIB // 2
_LOW_SHARE = 0.1
_PLENTY_FREE = 20 * _GIB
# A live call holds up to three sockets: the platform's, a model's and the operator's server's.
_FILES_PER_CALL = 3
_ENOUGH_FILES = 4096


def checks(deployment: Deployment) -> Iterator[Check]:
    yield from _data_folder(deployment)
    # A server raises its own limit as far as the hard one.
    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit != resource.RLIM_INFINITY and limit < _ENOUGH_FILES:
        yield Check(
            "note",
            f"A process may open {limit:,} files, which {limit // _FILES_PER_CALL:,} calls can use up.",
            "Raise the hard limit: `ulimit -n 65536` as root, or LimitNOFILE=65536 under systemd.",
        )


def _data_folder(deployment: Deployment) -> Iterator[Check]:
    folder = deployment.data_dir
    # With its own database and a key, a node keeps nothing there.
    if os.environ.get("SIDECAR_DATABASE_URL") and deployment.settings.secret_key:
        return
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))  # noqa: PTH110
    elsewhere = "or name another with --data-dir or SIDECAR_DATA_DIR."
    if not nearest.is_dir():
        yield Check("wrong", f"{nearest} is not a folder.", f"Move that file, {elsewhere}")
        return
    if not os.access(nearest, os.W_OK | os.X_OK):
        cure = f"Run as the owner of {nearest}, make it writable, {elsewhere}"
        yield Check("wrong", f"The data folder {folder} cannot be written by this user.", cure)
    disk = shutil.disk_usage(nearest)
    finding = f"The disk of {folder} has {disk.free / _GIB:,.1f} GiB free of {disk.total / _GIB:,.1f}."
    cure = (
        "Free some space or enlarge it, and give accounts a retention period. Postgres stops on a full disk."
    )
    if disk.free < _LEAST_FREE:
        yield Check("wrong", finding, cure)
    elif disk.free < min(_LOW_SHARE * disk.total, _PLENTY_FREE):
        yield Check("note", finding, cure)
    else:
        yield Check("ok", finding)
