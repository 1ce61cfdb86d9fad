"""Our failure is a no-op for the call."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

logger = logging.getLogger("sidecar_client")

P = ParamSpec("P")


def harmless(function: Callable[P, object]) -> Callable[P, None]:
    """Log what the function raises, and carry on."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            function(*args, **kwargs)
        except Exception:
            logger.exception("supervision failed; the call goes on")

    return guarded
