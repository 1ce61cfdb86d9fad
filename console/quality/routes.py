from fastapi import APIRouter

from console.quality import lift, review, runs, scores

router = APIRouter()

for part in (scores, review, lift, runs):
    router.include_router(part.router, prefix="/console/quality")
