"""Servers on loopback: a real MinIO, and a small HTTP server that can stand before it to add faults and delay."""

import contextlib
import http.client
import itertools
import json
import os
import re
import secrets
import select
import shutil
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq

import product

HOST = "127.0.0.1"
BUCKET = "inlay"


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes = b""


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    sent_share: float = 1
    """Below 1 the connection is dropped inside the body, and at 0 before the status line."""
    tells_length: bool = True
    blank_pauses: Sequence[float] = ()
    """After each of these pauses, in seconds, one blank is sent ahead of the body."""


Responder = Callable[[Request], Reply]


def parquet_bytes(table: pa.Table, **options: object) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **options)
    return bytes(sink.getvalue().to_pybytes())


def file_server(content: bytes, *, ranges: bool = True, tells_length: bool = True) -> Responder:
    """Serves `content` under every path."""

    def respond(request: Request) -> Reply:
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("range", ""))
        if not (asked and ranges):
            return Reply(200, content, {"etag": '"1"'}, tells_length=tells_length)
        first, last = int(asked[1]), min(int(asked[2]), len(content) - 1)
        headers = {"etag": '"1"', "content-range": f"bytes {first}-{last}/{len(content)}"}
        return Reply(206, content[first : last + 1], headers)

    return respond


def s3_error(status: int, code: str, message: str = "", **headers: str) -> Reply:
    return Reply(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode(), headers)


def one_in_five_fails(forward: Responder) -> Responder:
    """In turn: a server error, throttling, no reply, a reply lost after the work was done, and half a reply.

    The gaps are uneven, or else an attempt that takes five requests would fail in the same place each time.
    """
    count, faults = itertools.count(), itertools.count()

    def respond(request: Request) -> Reply:
        if next(count) % 20 not in (2, 6, 10, 14):
            return forward(request)
        turn = next(faults)
        if turn % 5 < 3:
            return [s3_error(500, "InternalError"), s3_error(503, "SlowDown"), Reply(0, sent_share=0)][turn % 5]
        return replace(forward(request), sent_share=0 if turn % 5 == 3 else 0.5)

    return respond


def run_cases(tag: str, **settings: str) -> None:
    """Runs the hidden cases of tests/io that have `tag`."""
    program = product.BUILD / "bin" / "test_io"
    product.require(program.exists(), str(program))
    environment = os.environ | {f"INLAY_TEST_{name.upper()}": value for name, value in settings.items()}
    result = subprocess.run([program, tag], env=environment, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0 and "All tests passed" in result.stdout, result.stdout


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def _answer(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, self.rfile.read(int(headers.get("content-length", 0))))
        reply = self.server.respond(request)
        self.server.log.append((Request(request.method, request.path, headers), reply.status, len(reply.body)))
        self.close_connection = reply.sent_share < 1 or not reply.tells_length
        if reply.sent_share == 0:
            return
        self.send_response_only(reply.status)
        length = {"content-length": str(len(reply.blank_pauses) + len(reply.body))} if reply.tells_length else {}
        for name, value in (length | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for pause in reply.blank_pauses:
            time.sleep(pause)
            self.wfile.write(b" ")
        if self.command != "HEAD":
            self.wfile.write(reply.body[: int(len(reply.body) * reply.sent_share)])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_CONNECT = _answer

    def setup(self) -> None:
        super().setup()
        self.server.connections += 1


class Server(ThreadingHTTPServer):
    """Answers with `respond`, and logs each request with the status and body size of its reply."""

    request_queue_size = 256

    def __init__(self, respond: Responder, tls: ssl.SSLContext | None = None) -> None:
        super().__init__((HOST, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.respond = respond
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.server_port}"
        self.log: list[tuple[Request, int, int]] = []
        self.connections = 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """Clients hang up on requests that they no longer need."""

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def object_bytes(self) -> int:
        """What GET requests have fetched, listings aside."""
        fetches = [(request.path, size) for request, _, size in self.log if request.method == "GET"]
        return sum(size for path, size in fetches if not re.search("list-type=|comp=list|op=(?!OPEN)", path))


def isolated_environment(endpoint: str) -> dict[str, str]:
    """Blanks the user's own AWS settings, and points every service at `endpoint`.

    That is also the proxy for all hosts but loopback, so a request that is meant for another goes no further.
    """
    inherited = [name for name in os.environ if name.startswith(("AWS_", "INLAY_CACHE_", "INLAY_S3_"))]
    return dict.fromkeys(inherited, "") | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": endpoint,
        "http_proxy": endpoint,
        "https_proxy": endpoint,
        "no_proxy": f"{HOST},localhost",
    }


@dataclass
class Upstream:
    """A real server, which a `Server` can stand before."""

    port: int
    _local: threading.local = field(default_factory=threading.local, init=False)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def forward(self, request: Request) -> Reply:
        """Keeps the Host header, which a signature may cover."""
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPConnection(HOST, self.port, timeout=60)
        connection = self._local.connection
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # The server has ended it, and the request opens another.
        connection.request(request.method, request.path, request.body or None, request.headers)
        answer = connection.getresponse()
        dropped = {"connection", "transfer-encoding"} | (set() if request.method == "HEAD" else {"content-length"})
        headers = {name.lower(): value for name, value in answer.getheaders() if name.lower() not in dropped}
        return Reply(answer.status, answer.read(), headers)


@dataclass
class Store(Upstream):
    key: str = field(default_factory=lambda: "key" + secrets.token_hex(8))
    secret: str = field(default_factory=lambda: secrets.token_hex(16))

    def environment(self, endpoint: str) -> dict[str, str]:
        return isolated_environment(endpoint) | {"AWS_ACCESS_KEY_ID": self.key, "AWS_SECRET_ACCESS_KEY": self.secret}

    def call(self, service: str, path: str, *arguments: str) -> str:
        """The reply to a request that the curl program signs as the store's owner."""
        product.require(shutil.which("curl"), "curl")
        signing = ["--aws-sigv4", f"aws:amz:us-east-1:{service}", "--user", f"{self.key}:{self.secret}"]
        if service == "s3":
            signing += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        command = ["curl", "-sS", "--fail-with-body", "--noproxy", "*", *signing, *arguments, self.url + path]
        return subprocess.check_output(command, text=True)

    def temporary_keys(self, *actions: str) -> dict[str, str]:
        """The variables for a session that is allowed only `actions`."""
        statement = {"Effect": "Allow", "Action": actions, "Resource": ["arn:aws:s3:::*"]}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        issued = self.call(
            "sts", "/", "-d", urlencode({"Action": "AssumeRole", "Version": "2011-06-15", "Policy": policy})
        )
        tags = {"ACCESS_KEY_ID": "AccessKeyId", "SECRET_ACCESS_KEY": "SecretAccessKey", "SESSION_TOKEN": "SessionToken"}
        return {f"AWS_{name}": re.findall(f"<{tag}>(.*?)<", issued)[0] for name, tag in tags.items()}

    def arrow_files(self, endpoint: str | None = None) -> pyarrow.fs.S3FileSystem:
        return pyarrow.fs.S3FileSystem(
            endpoint_override=endpoint or self.url, access_key=self.key, secret_key=self.secret, region="us-east-1"
        )


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _await_health(store: Store, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection(HOST, store.port)) as probe:
            probe.request("GET", "/minio/health/cluster")
            if probe.getresponse().status == 200:
                return
        time.sleep(0.05)
    raise RuntimeError("MinIO did not start")


@contextlib.contextmanager
def minio(folder: Path) -> Iterator[Store]:
    """Runs MinIO on `folder`, with one bucket and new credentials."""
    program = shutil.which("minio", path=f"{product.CACHE / 'minio' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    product.require(program, "MinIO (conda-forge's minio-server)")
    (folder / "data" / BUCKET).mkdir(parents=True)
    store = Store(free_port())
    command = [str(program), "server", "--quiet", "--address", f"{HOST}:{store.port}"]
    command += ["--console-address", f"{HOST}:{free_port()}", str(folder / "data")]
    settings = {"HOME": str(folder), "MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_DOMAIN": "store.localhost"}
    settings |= {"MINIO_ROOT_USER": store.key, "MINIO_ROOT_PASSWORD": store.secret}
    with subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL) as process:
        try:
            _await_health(store, process)
            yield store
        finally:
            process.kill()
