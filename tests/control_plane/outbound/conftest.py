"""A stand-in internet: whatever address the guard dials, the socket goes to a loopback server of ours."""

import asyncio
import datetime
import socket
import ssl

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from control_plane.outbound import Outbound

NAMES = ("hooks.example.com", "api.vendor.example")


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "stand-in")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host) for host in NAMES]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    path = tmp_path_factory.mktemp("tls") / "stand-in.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + signed.public_bytes(pem))
    return path


class Internet:
    public = "93.184.216.34"

    def __init__(self, certificate):
        self.dns = {host: [self.public] for host in NAMES}
        self.dialled = []
        self.requests = []
        self.handler = self._ok
        self.port = None
        self._certificate = certificate
        self._closers = []

    async def serve(self, *, tls=True):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._certificate)
        runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context if tls else None).start()
        self.port = runner.addresses[0][1]
        self._closers.append(runner.cleanup)

    async def serve_bytes(self, answer):
        """Plain TCP: read a request's head, send `answer(head)` and hang up."""

        async def talk(reader, writer):
            self.requests.append(await reader.readuntil(b"\r\n\r\n"))
            writer.write(answer(self.requests[-1]))
            writer.close()

        async def close():
            server.close()

        server = await asyncio.start_server(talk, "127.0.0.1", 0)
        self.port = server.sockets[0].getsockname()[1]
        self._closers.append(close)

    def guard(self, allowed_hosts="", **options):
        internet = self

        class Diverted(socket.socket):
            def connect(self, address):
                internet.dialled.append(address[:2])
                if internet.port is None:
                    raise ConnectionRefusedError(111, "refused")
                super().connect(("127.0.0.1", internet.port))

        defaults = {"resolver": self._resolve, "tls": ssl.create_default_context(cafile=self._certificate)}
        guard = Outbound(allowed_hosts, socket_factory=lambda _: Diverted(), **defaults | options)
        self._closers.append(guard.close)
        return guard

    async def close(self):
        for close in reversed(self._closers):
            await close()

    async def _resolve(self, host):
        return self.dns.get(host, [])

    async def _handle(self, request):
        self.requests.append((request, await request.read()))
        return await self.handler(request)

    async def _ok(self, request):
        return web.Response(text="ok")


@pytest.fixture
async def internet(certificate):
    internet = Internet(certificate)
    await internet.serve()
    yield internet
    await internet.close()
