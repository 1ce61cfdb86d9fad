"""A receiver that checks each webhook's signature and handles each message once.

    pip install standardwebhooks
    WEBHOOK_SECRET=whsec_... python examples/webhook_receiver.py 8082

To reach it on this machine, start Sidecar Oracle with SIDECAR_ALLOWED_HOSTS=127.0.0.1:8082.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError

VERIFIER = Webhook(os.environ["WEBHOOK_SECRET"])
LARGEST_BODY = 2**20

# Keep these in your database, and write each in the transaction that acts on its message.
handled: set[str] = set()


def act_on(message: dict[str, Any]) -> None:
    """Stands in for your own code. Queue anything slow: an alert's request waits only five seconds."""
    print(message["type"], json.dumps(message["data"]), flush=True)


class Webhooks(BaseHTTPRequestHandler):
    timeout = 5

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > LARGEST_BODY:
            return self.send_error(400, "Content-Length is missing or too large")
        try:
            message = VERIFIER.verify(self.rfile.read(int(length)), dict(self.headers))
        except (WebhookVerificationError, ValueError):
            return self.send_error(401, "The signature is wrong or stale")
        if self.headers["webhook-id"] not in handled:
            act_on(message)
            handled.add(self.headers["webhook-id"])
        self.send_response(204)
        return self.end_headers()


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8082), Webhooks)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
