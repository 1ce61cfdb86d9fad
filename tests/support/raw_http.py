"""Requests that an HTTP client would not send."""

import json
import socket
from http.client import HTTPResponse
from urllib.parse import urlsplit


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: sidecar", *headers, "", ""]).encode()


def connected(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)


def read_answer(connection):
    """Its status, its headers, and its body: as JSON if it is that, or else as a `detail`."""
    response = HTTPResponse(connection)
    response.begin()
    body = response.read().decode()
    is_json = "json" in response.headers.get("content-type", "")
    return response.status, response.headers, json.loads(body) if is_json else {"detail": body}


def answer_to(server, request):
    with connected(server) as connection:
        connection.sendall(request)
        return read_answer(connection)
