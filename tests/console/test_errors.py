import httpx
from fastapi import FastAPI

from console.frame import errors
from control_plane.web.problems import Problem


async def test_a_refused_page_says_when_to_come_back():
    errors.install(app := FastAPI())
    app.state.is_demo = False

    @app.get("/console")
    async def busy():
        raise Problem(503, "busy", {"Retry-After": "7"})

    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as client:
        page = await client.get("/console")
    assert (page.status_code, page.headers["Retry-After"]) == (503, "7")
    assert page.headers["Content-Type"].startswith("text/html")
