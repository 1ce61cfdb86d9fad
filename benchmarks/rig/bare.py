"""The baseline: a route that stores nothing, and posts to the control URL if it sees the word "error"."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from fastapi import FastAPI, Request


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with aiohttp.ClientSession() as app.state.session:
        gc.freeze()
        yield


app = FastAPI(lifespan=lifespan)


@app.get("/readyz")
async def ready() -> dict[str, str]:
    return {}


@app.post("/hook")
async def hook(request: Request) -> dict[str, str]:
    message = (await request.json())["message"]
    if "error" in message.get("messages", [{}])[-1].get("result", ""):
        note = {"message": {"content": "The tool failed."}}
        async with app.state.session.post(message["call"]["monitor"]["controlUrl"], json=note):
            pass
    return {}


@app.post("/nothing")
async def nothing(request: Request) -> dict[str, str]:
    await request.body()
    return {}
