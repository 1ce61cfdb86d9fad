"""An account of its own, signed in to the console with and without a browser."""

import re
from contextlib import contextmanager

import httpx
from axe_playwright_python.sync_playwright import Axe

DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 390, "height": 844}
HOSTILE = """<script>window.hacked=1</script><img src=x onerror="window.hacked=1">'"{{7*7}}"""


class Visitor(httpx.Client):
    """Reads pages as a browser would, and writes as their scripts do."""

    def __init__(self, url, key):
        super().__init__(base_url=url, timeout=30, trust_env=False)
        assert self.post("/console/sign-in", data={"key": key}).status_code == 303
        self.csrf_token = re.search(r'name="csrf-token" content="(\w+)"', self.get("/console/sign-in").text)[
            1
        ]

    def read(self, path, **query):
        response = self.get(path, params=query or None)
        assert response.status_code == 200, response.text
        return response.text

    def write(self, method, path, **options):
        return self.request(method, path, headers={"X-CSRF-Token": self.csrf_token}, **options)


@contextmanager
def tab(browser, url, key=None, **options):
    """Signed in, if there is a key. A script's error or a breach of the policy fails the test."""
    context = browser.new_context(**{"base_url": url, "viewport": DESKTOP, "timezone_id": "UTC", **options})
    context.set_default_timeout(30_000)
    if key is not None:
        assert context.request.post("/console/sign-in", form={"key": key}, max_redirects=0).status == 303
    page, complaints = context.new_page(), []
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    try:
        yield page
        assert page.evaluate("window.hacked") is None
    finally:
        context.close()
    # A request that is rightly refused is logged too.
    assert [each for each in complaints if not each.startswith("Failed to load resource")] == []


def assert_accessible(page):
    """No serious axe violation and no sideways scroll: wide and light, then at a phone's width and dark."""
    for size, scheme in ((DESKTOP, "light"), (PHONE, "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        found = (
            Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        )
        serious = [
            (each["id"], node["html"], node["failureSummary"])
            for each in found
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"][:3]
        ]
        assert serious == [], (page.url, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url
    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme="light")
