"""Building a factory agent."""

from fastapi import APIRouter

from console.builder import build, chat, lists, phone, stages, toolbox, widget

router = APIRouter()
for _part in (build, stages, toolbox, phone, lists, widget, chat):
    router.include_router(_part.router)
