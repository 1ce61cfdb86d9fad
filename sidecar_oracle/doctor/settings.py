"""The environment's variables."""

import os
from collections.abc import Iterator
from difflib import get_close_matches
from ipaddress import ip_address
from urllib.parse import urlsplit

from control_plane.outbound.addresses import is_public
from control_plane.overview.deployment import has_https_address
from control_plane.settings import Settings
from sidecar_oracle.doctor.check import Check

_PREFIX = "SIDECAR_"
_READ_ELSEWHERE = ("DATA_DIR", "CACHE_DIR", "CONDA_CHANNEL", "URL", "PULL_URL")
_LIKENESS = 0.8
_SET_PUBLIC_URL = "Set SIDECAR_PUBLIC_URL to the https address of a reverse proxy or tunnel in front."


def unknown_variables() -> Iterator[Check]:
    known = [*map(str.upper, Settings.model_fields), *_READ_ELSEWHERE]
    for variable in sorted(os.environ):
        name = variable.upper().removeprefix(_PREFIX)
        if not variable.upper().startswith(_PREFIX) or name in known:
            continue
        finding = f"{variable} is not a setting, so it is ignored."
        if meant := get_close_matches(name, known, 1, _LIKENESS):
            yield Check("wrong", finding, f"Rename it to {_PREFIX}{meant[0]}, or unset it.")
        else:
            yield Check("note", finding, "Unset it, unless another program reads it.")


def checks(settings: Settings) -> Iterator[Check]:
    yield Check("ok", "The settings are valid.")
    if settings.public_url is None:
        yield Check(
            "note", "There is no public address, so hosted platforms cannot call us.", _SET_PUBLIC_URL
        )
    elif _is_local(settings.public_url):
        finding = "SIDECAR_PUBLIC_URL is a loopback or private address, which hosted platforms cannot reach."
        yield Check("note", finding, _SET_PUBLIC_URL)
    elif not has_https_address(settings):
        finding = "SIDECAR_PUBLIC_URL is plain http, so tokens and speech travel unencrypted."
        yield Check("note", finding, _SET_PUBLIC_URL)
    if not settings.traces and any(name.startswith("OTEL_EXPORTER_") for name in os.environ):
        yield Check(
            "note", "An OTEL_ exporter is set, but traces are off.", "Set SIDECAR_TRACES=true for them."
        )


def _is_local(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host.rpartition(".")[2] in ("localhost", "local") or not is_public(str(ip_address(host)))
    except ValueError:
        return False
