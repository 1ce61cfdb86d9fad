"""The server's own log, on standard error. It holds no token, secret or speech."""

import logging

# Below WARNING these log each request or socket with its path, which holds a token.
_QUIETED = ("uvicorn", "websockets", "celery", "kombu", "alembic", "aiohttp", "httpx", "sqlalchemy")


def configure_logging(level: str, form: str = "auto") -> None:
    logging.basicConfig(level=level, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for name in _QUIETED:
        logging.getLogger(name).setLevel(logging.WARNING)
    # It warns of every connection that an outage breaks. We report the outage once.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
