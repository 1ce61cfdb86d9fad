"""Today's API, command line and client against each recorded release's."""

import pytest

from tests.compatibility import client_names, commands, openapi
from tests.compatibility.releases import releases

pytestmark = pytest.mark.parametrize("release", releases(), ids=lambda release: release.schema)


def test_the_api_has_only_grown(release, server):
    assert list(openapi.breaks(release.read("openapi"), server.api.get("/openapi.json").json())) == []


def test_the_command_line_has_only_grown(release):
    assert list(commands.breaks(release.read("commands"), commands.describe())) == []


def test_the_client_has_only_grown(release):
    assert list(client_names.breaks(release.read("client"), client_names.describe())) == []
