"""With this folder on PYTHONPATH, a process resolves no name and reaches only SEALED_PORTS on 127.0.0.1."""

import os
import socket
import sys

_PORTS = {int(port) for port in os.environ["SEALED_PORTS"].split(",")}


def _refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0] != "127.0.0.1":
        raise socket.gaierror(socket.EAI_NONAME, "this process is sealed")
    if event in ("socket.connect", "socket.sendto") and arguments[0].family != socket.AF_UNIX:
        host, port = arguments[1][:2]
        if host != "127.0.0.1" or port not in _PORTS:
            raise ConnectionRefusedError("this process is sealed")


sys.addaudithook(_refuse)
