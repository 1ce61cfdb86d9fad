from fastapi import APIRouter

from console.settings import audit, data, keys, retention, usage, webhooks

router = APIRouter()

for _tab in (keys, usage, retention, data, webhooks, audit):
    router.include_router(_tab.router, prefix="/console/settings")
