"""The baseline for a live page: it stores nothing, and passes each turn on as a server-sent event."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, StreamingResponse

_PAGE = """<main></main><script>
new EventSource("/live").onmessage = (event) => document.querySelector("main").append(event.data);
</script>"""

app = FastAPI()
turns: asyncio.Queue[str] = asyncio.Queue()


@app.get("/readyz", response_class=HTMLResponse)
@app.get("/", response_class=HTMLResponse)
async def page() -> str:
    return _PAGE


@app.post("/hook")
async def hook(request: Request) -> dict[str, str]:
    turns.put_nowait((await request.json())["events"][-1]["text"])
    return {}


@app.get("/live")
async def live() -> StreamingResponse:
    async def events() -> AsyncIterator[str]:
        while True:
            yield f"data: {await turns.get()}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")
