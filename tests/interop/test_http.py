"""Servers that answer otherwise than a plain file server does, all on loopback."""

import gzip
import itertools
import os
import random
import re
import shutil
import ssl
import subprocess
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import product
from servers import Reply, Server, file_server, parquet_bytes, run_cases

ROWS = pa.table({"id": range(100_000), "text": [f"row {i * 7919 % 100_003}" for i in range(100_000)]})
CSV = b"id,text\n" + "".join(f"{row['id']},{row['text']}\n" for row in ROWS.to_pylist()).encode()
FILES = {"a.parquet": parquet_bytes(ROWS, row_group_size=20_000), "a.csv": CSV}


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("INLAY_CACHE_DIR", raising=False)


def with_headers(respond, headers):
    """`respond`, with `headers` in place of its ETag."""

    def changed(request):
        reply = respond(request)
        return replace(
            reply, headers={name: value for name, value in reply.headers.items() if name != "etag"} | headers
        )

    return changed


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize(
    "validator, is_cached",
    [({"etag": 'W/"1"'}, False), ({"last-modified": "Sat, 01 Jan 2022 00:00:00 GMT"}, False), ({"etag": '"1"'}, True)],
)
def test_the_cache_trusts_only_strong_validators(tmp_path, monkeypatch, ranges, validator, is_cached):
    """The content changes under the same validator and size, which only a strong validator promises not to do."""
    monkeypatch.setenv("INLAY_CACHE_DIR", str(tmp_path))
    with Server(with_headers(file_server(b"n\n1\n", ranges=ranges), validator)) as server:
        assert product.read(f"{server.url}/a.csv")["n"].to_pylist() == [1]
        server.respond = with_headers(file_server(b"n\n2\n", ranges=ranges), validator)
        assert product.read(f"{server.url}/a.csv")["n"].to_pylist() == [1 if is_cached else 2]


def test_a_weak_validator_still_shows_a_change_in_mid_scan():
    def respond(request):
        return with_headers(file_server(FILES["a.parquet"]), {"etag": f'W/"{len(server.log) // 2}"'})(request)

    with Server(respond) as server, pytest.raises(product.InlayError, match="replaced"):
        product.read(f"{server.url}/a.parquet")


@pytest.mark.parametrize("headers", [{}, {"content-range": f"bytes */{len(CSV)}"}])
def test_a_refused_range_is_not_an_empty_file(headers):
    with Server(
        lambda request: Reply(416, headers=headers) if "range" in request.headers else Reply(200, CSV)
    ) as server:
        assert product.same_values(product.read(f"{server.url}/a.csv"), ROWS)
        server.respond = lambda _: Reply(416, headers=headers)
        with pytest.raises(product.InlayError, match="416"):
            product.read(f"{server.url}/a.csv")


@pytest.mark.parametrize("headers", [{}, {"content-range": "bytes */0"}])
def test_an_empty_file_is_known_as_such(headers):
    with Server(lambda request: Reply(416, headers=headers) if "range" in request.headers else Reply(200)) as server:
        assert "the input is empty" in product.cli("cat", f"{server.url}/a.csv").stderr


@pytest.mark.parametrize("name", [*FILES, "no-extension"])
@pytest.mark.parametrize("tells_length", [True, False])
@pytest.mark.parametrize("headers", [{}, {"etag": '"1"'}], ids=["unversioned", "etag"])
def test_a_url_without_ranges_is_fetched_once(tmp_path, name, tells_length, headers):
    content = FILES.get(name, FILES["a.parquet"])
    with Server(lambda _: Reply(200, content, headers, tells_length=tells_length)) as server:
        assert product.cli("convert", f"{server.url}/{name}", "-o", tmp_path / "out.parquet").returncode == 0
        assert product.same_values(pq.read_table(tmp_path / "out.parquet"), ROWS)
        assert len(server.log) == 1
        assert product.read(f"{server.url}/{name}", filter="id = 7")["id"].to_pylist() == [7]
        assert len(server.log) == 2


@pytest.mark.parametrize(
    "command, name",
    [(command, "a.parquet") for command in ("verify", "schema", "inspect", "merge")] + [("schema", "a.csv")],
)
def test_every_command_fetches_a_url_without_ranges_once(tmp_path, command, name):
    output = ["-o", tmp_path / "out.parquet"] if command == "merge" else []
    with Server(lambda _: Reply(200, FILES[name])) as server:
        assert product.cli(command, f"{server.url}/{name}", *output).returncode == 0
        assert len(server.log) == 1


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_generated_file_is_read_as_it_was_sent_each_time(tmp_path, monkeypatch, is_cached):
    monkeypatch.setenv("INLAY_CACHE_DIR", str(tmp_path) if is_cached else "")
    serial = itertools.count(1)
    with Server(lambda _: Reply(200, b"n\n" + b"7\n" * next(serial), tells_length=False)) as server:
        run_cases("[generated]", url=f"{server.url}/report.csv")
        assert [product.read(f"{server.url}/report.csv").num_rows for _ in range(2)] == [2, 3]


@pytest.mark.parametrize("headers", [{}, {"etag": '"1"'}], ids=["unversioned", "etag"])
def test_a_large_download_that_breaks_off_is_fetched_again(headers):
    content = b"n\n" + b"1234567\n" * 700_000
    shares = iter([0.9, 1])
    with Server(lambda _: Reply(200, content, headers, sent_share=next(shares))) as server:
        assert product.read(f"{server.url}/a.csv").num_rows == 700_000


@pytest.mark.parametrize("name", FILES)
def test_short_partial_replies_are_continued(name):
    sizes = random.Random(1)

    def shorten(request):
        first, last = map(int, re.findall(r"\d+", request.headers["range"]))
        last = min(last, first + sizes.choice([0, 999, 50_000, 300_000]))
        return file_server(FILES[name])(replace(request, headers={"range": f"bytes={first}-{last}"}))

    with Server(shorten) as server:
        assert product.same_values(product.read(f"{server.url}/{name}"), ROWS)


def test_a_partial_reply_without_the_files_size_is_followed_by_a_download():
    partial = Reply(206, CSV[:1], {"content-range": "bytes 0-0/*"})
    with Server(lambda request: partial if "range" in request.headers else Reply(200, CSV)) as server:
        assert product.same_values(product.read(f"{server.url}/a.csv"), ROWS)


@pytest.mark.parametrize("name", [*FILES, "a.csv.gz"])
@pytest.mark.parametrize("ranges", [True, False])
def test_a_gzip_coded_body_is_decoded(name, ranges):
    coded = gzip.compress(FILES[name.removesuffix(".gz")], 1)
    with Server(with_headers(file_server(coded, ranges=ranges), {"content-encoding": "gzip", "etag": '"1"'})) as server:
        assert product.same_values(product.read(f"{server.url}/{name}"), ROWS)
        assert all(request.headers["accept-encoding"] == "identity" for request, _, _ in server.log)


def test_a_server_that_compresses_each_reply_is_read():
    def compress(request):
        reply = file_server(FILES["a.parquet"])(request)
        return replace(reply, body=gzip.compress(reply.body, 1), headers=reply.headers | {"content-encoding": "gzip"})

    with Server(compress) as server:
        assert product.same_values(product.read(f"{server.url}/a.parquet"), ROWS)


@pytest.mark.parametrize("coding, words", [("gzip", "cut short"), ("br", "content coding br")])
def test_a_coded_body_that_cannot_be_decoded_is_an_error(coding, words):
    reply = Reply(200, gzip.compress(CSV, 1)[:-100], {"content-encoding": coding})
    with Server(lambda _: reply) as server, pytest.raises(product.InlayError, match=words):
        product.read(f"{server.url}/a.csv")


def tls_server(folder, name, subject):
    """Its self-signed certificate is `folder / name`."""
    product.require(shutil.which("openssl"), "openssl")
    creation = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -addext"
    files = ["-keyout", folder / "key", "-out", folder / name]
    subprocess.run([*creation.split(), f"subjectAltName={subject}", *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / name, folder / "key")
    return Server(file_server(b"a\n1\n"), tls)


@pytest.mark.parametrize("name, subject", [("right", "IP:127.0.0.1"), ("wrong", "DNS:example.invalid")])
def test_tls_is_verified(tmp_path, monkeypatch, name, subject):
    with tls_server(tmp_path, name, subject) as server:
        for trusted in ("", str(tmp_path / name)):
            monkeypatch.setenv("SSL_CERT_FILE", trusted)
            result = product.cli("cat", f"{server.url}/a.csv")
            assert (result.returncode == 0) == (name == "right" and trusted != ""), result.stderr
            assert result.returncode == 0 or "certificate" in result.stderr


def files_touched(tmp_path, url, trusted):
    """The exit status of reading `url` with the certificates in `trusted`, and a trace of the files that it named."""
    product.require(shutil.which("strace"), "strace")
    command = ["strace", "-f", "-e", "trace=%file", "-o", tmp_path / "trace", product.program(), "cat", url]
    result = subprocess.run(command, env=os.environ | {"SSL_CERT_FILE": str(trusted)}, capture_output=True)
    return result.returncode, (tmp_path / "trace").read_text()


def test_a_chosen_file_of_certificates_replaces_the_systems(tmp_path):
    with tls_server(tmp_path, "trusted", "IP:127.0.0.1"), tls_server(tmp_path, "other", "IP:127.0.0.1") as other:
        status, trace = files_touched(tmp_path, f"{other.url}/a.csv", tmp_path / "trusted")
    # OpenSSL looks for an issuer in a folder of certificates under a name such as 1a2b3c4d.0.
    assert status == 1 and "/trusted" in trace and not re.search(r'/[0-9a-f]{8}\.0"', trace)


def test_the_certificates_are_parsed_once_for_all_connections(tmp_path):
    def answer_and_hang_up(request):
        reply = file_server(CSV)(request)
        return replace(reply, headers=reply.headers | {"connection": "close"})

    with tls_server(tmp_path, "trusted", "IP:127.0.0.1") as server:
        server.respond = answer_and_hang_up
        status, trace = files_touched(tmp_path, f"{server.url}/a.csv", tmp_path / "trusted")
        assert status == 0 and server.connections > 2 and trace.count('/trusted"') == 1
