"""A tool server that reports each result to Sidecar Oracle, for platforms that hide results from it.

    SIDECAR_PULL_URL=<the agent's pull_url> python examples/tool_server.py 8081
    curl -d '{"call_id": "call-1", "day": "Sunday"}' http://127.0.0.1:8081/book_appointment

Have the platform put its id for the call in the request, as `call_id`. Once every tool reports, set the
agent's `tools_report_results`.
"""

import json
import os
import sys
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.request import Request, urlopen

PULL_URL = os.environ["SIDECAR_PULL_URL"]
REPORT_SECONDS = 1.0


def book_appointment(arguments: dict[str, Any]) -> dict[str, Any]:
    """Stands in for your own tool."""
    if arguments.get("day") == "Sunday":
        return {"ok": False, "error": "no slot is free on that day"}
    return {"ok": True, "day": arguments.get("day")}


def report(call_id: str, name: str, arguments: dict[str, Any], result: Any) -> str:
    """Any whisper that is due. The tool must answer whether or not the supervisor does."""
    body = {"call_id": call_id, "name": name, "arguments": arguments, "result": result}
    request = Request(
        f"{PULL_URL}/tool-results", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    try:
        with urlopen(request, timeout=REPORT_SECONDS) as response:
            return str(json.load(response).get("note", ""))
    except (OSError, HTTPException, ValueError) as error:
        print(f"the result was not reported: {error}", file=sys.stderr)
        return ""


class Tools(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        if self.path != "/book_appointment":
            return self.send_error(404)
        try:
            arguments = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            call_id = arguments.pop("call_id")
        except (ValueError, KeyError, TypeError, AttributeError):
            return self.send_error(400, "expected a JSON object with a call_id")
        result = book_appointment(arguments)
        # The model reads a tool's reply before it speaks, so a note put there reaches that very turn.
        if note := report(call_id, "book_appointment", arguments, result):
            result = {**result, "supervisor_note": note}
        content = json.dumps(result).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
        return None


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8081), Tools)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
