from fastapi import APIRouter

from console.settings import keys, retention, usage, webhooks

router = APIRouter()

for _tab in (keys, usage, retention, webhooks):
    router.include_router(_tab.router, prefix="/console/settings")
