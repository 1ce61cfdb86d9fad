"""/v1/audit"""

from fastapi import APIRouter

from control_plane.web.bodies import JsonRoute

router = APIRouter(route_class=JsonRoute)
