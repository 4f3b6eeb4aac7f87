"""A `grpc://` URI as a source: of pyarrow's server, which runs in this process with its own gRPC, and of inlay's."""

import os
import pickle
import random
import signal
import subprocess
import sys
import threading
from urllib.parse import unquote_to_bytes

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import flight

import inlay
import product
import random_tables
from flight_servers import serve
from product import cli, same_values

ROWS = pa.table({"id": range(10), "name": [f"n{n}" for n in range(10)]})


class Headers(flight.ServerMiddlewareFactory):
    def __init__(self):
        super().__init__()
        self.seen = []

    def start_call(self, info, headers):
        self.seen.append(headers.get("authorization", [None])[0])


class Peer(flight.FlightServerBase):
    """Serves `table` in two endpoints, whose tickets are good only once. Tests replace its parts."""

    def __init__(self, scheme="grpc", **options):
        self.headers, self.table, self.schema, self.locations = Headers(), ROWS, None, []
        self.descriptors, self.tickets, self.listed = [], {}, ["rows"]
        self.stream = flight.RecordBatchStream
        super().__init__(f"{scheme}://127.0.0.1:0", middleware={"headers": self.headers}, **options)
        self.uri = f"{scheme}://127.0.0.1:{self.port}"

    def list_flights(self, context, criteria):
        return [self.get_flight_info(context, flight.FlightDescriptor.for_path(name)) for name in self.listed]

    def get_flight_info(self, context, descriptor):
        self.descriptors.append(descriptor)
        parts = {os.urandom(8): part for part in (self.table.slice(0, 4), self.table.slice(4))}
        self.tickets.update(parts)
        endpoints = [flight.FlightEndpoint(ticket, self.locations) for ticket in parts]
        return flight.FlightInfo(self.table.schema if self.schema is None else self.schema, descriptor, endpoints)

    def do_get(self, context, ticket):
        return self.stream(self.tickets.pop(ticket.ticket))


@pytest.fixture
def peer():
    with Peer() as running:
        yield running


def read(source, **options):
    return pa.table(inlay.read(source, **options))


def test_every_interface_reads_it(peer, tmp_path):
    uri = f"{peer.uri}/rows"
    assert read(uri) == ROWS == product.read(uri)
    assert cli("cat", uri, "--columns", "name", "--filter", "id > 7", "--format", "csv").stdout == "name\nn8\nn9\n"
    assert cli("cat", uri, "--count").stdout == "10\n"
    assert "int64 id" in cli("schema", uri).stdout
    assert cli("convert", uri, uri, "-o", tmp_path / "out.parquet").returncode == 0
    assert pq.read_table(tmp_path / "out.parquet") == pa.concat_tables([ROWS, ROWS])
    scan = inlay.scan(uri, filter="id != 1")
    assert pa.table(scan) == pa.table(scan) and len(pa.table(scan)) == 9
    splits = [pickle.loads(pickle.dumps(inlay.Split(split))) for split in scan.splits(1)]
    assert [pa.table(split)["id"].to_pylist() for split in splits] == [[0, 2, 3], [4, 5, 6, 7, 8, 9]]


def test_descriptors(peer):
    for source, options, expected in [
        ("/a/b%20c", {}, flight.FlightDescriptor.for_path("a", "b c")),
        ("", {"table": "a/b"}, flight.FlightDescriptor.for_path("a/b")),
        ("/", {"query": "SELECT 1;"}, flight.FlightDescriptor.for_command("SELECT 1;")),
        ("", {}, flight.FlightDescriptor.for_path("rows")),
    ]:
        assert read(peer.uri + source, **options) == ROWS and peer.descriptors[-1] == expected
    peer.listed = ["a", "b\x1b"]
    for source, options, words in [
        (peer.uri, {}, r'lists 2: "a", "b\\x1b"'),
        (f"{peer.uri}/a", {"query": "b"}, "only one of"),
        (f"{peer.uri}/a?tls=1", {}, "unknown parameter"),
        (peer.uri.replace("//", "//me:s3cret@"), {}, "no user or password"),
        ("grpc://127.0.0.1/a", {}, "HOST:PORT"),
    ]:
        with pytest.raises(inlay.Error, match=words) as refusal:
            read(source, **options)
        assert "s3cret" not in str(refusal.value)


def test_random_tables_keep_their_values(peer):
    for seed in range(40):
        peer.table = random_tables.random_table(seed, random_tables.ALL_LEAVES, 3, True)
        options = pa.ipc.IpcWriteOptions(compression=[None, "lz4", "zstd"][seed % 3])
        peer.stream = lambda part, options=options: flight.RecordBatchStream(part, options)
        assert same_values(read(f"{peer.uri}/t"), peer.table), seed


def test_a_large_message_and_a_schema_that_is_not_announced(peer):
    peer.table, peer.schema = pa.table({"b": [os.urandom(3 << 20) for _ in range(7)]}), pa.schema([])
    assert read(f"{peer.uri}/t") == peer.table


def test_a_stream_that_fails_or_has_other_columns_publishes_nothing(peer, tmp_path):
    def failing(part):
        yield part
        raise flight.FlightInternalError("disk \x1b[2J on fire")

    for stream, words in [
        (lambda part: flight.GeneratorStream(part.schema, failing(part)), r"disk \x1b[2J on fire"),
        (lambda part: flight.RecordBatchStream(part.select(["id"])), "has announced the columns"),
        (lambda part: flight.RecordBatchStream(pa.table({"id": [0.5], "name": ["x"]})), "column id"),
    ]:
        peer.stream = stream
        done = cli("convert", f"{peer.uri}/t", "-o", tmp_path / "out.parquet")
        assert done.returncode == 1 and words in done.stderr and peer.uri in done.stderr, done.stderr
        assert not any(tmp_path.iterdir())


def test_the_token_goes_only_to_the_server_that_was_given(peer, monkeypatch):
    monkeypatch.setenv("INLAY_FLIGHT_TOKEN", "s3cret")
    with Peer() as other:
        other.tickets = peer.tickets
        monkeypatch.setenv("grpc_proxy", other.uri.replace("grpc", "http"))
        for locations in ([peer.uri], ["arrow-flight-reuse-connection://?"], [other.uri, peer.uri]):
            peer.locations = locations
            assert read(f"{peer.uri}/t") == ROWS and other.headers.seen == []
        peer.locations = [other.uri]
        assert read(f"{peer.uri}/t") == ROWS
        assert sum(len(pa.table(inlay.Split(split))) for split in inlay.scan(f"{peer.uri}/t").splits(1)) == 10
        assert other.headers.seen == [None] * 4 and set(peer.headers.seen) == {"Bearer s3cret"}


def test_a_token_stays_out_of_messages_and_splits(peer):
    def refuse(part):
        raise flight.FlightUnauthenticatedError(f"unknown: {peer.headers.seen[-1]}")

    uri, peer.stream = f"{peer.uri}/t?token=s3cret", refuse
    assert b"s3cret" not in b"".join(inlay.scan(uri).splits(1))
    done = cli("cat", uri)
    assert "refuses the token: unknown: Bearer ***" in done.stderr and "s3cret" not in done.stderr


def test_tls_is_verified_and_never_left(peer, certificate, monkeypatch):
    pair = [path.read_bytes() for path in certificate]
    with Peer("grpc+tls", tls_certificates=[pair]) as secure:
        with pytest.raises(inlay.Error, match="unavailable"):
            read(f"{secure.uri}/t")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
        assert read(f"{secure.uri}/t") == ROWS
        secure.locations = [peer.uri]
        with pytest.raises(inlay.Error, match="follows only grpc.tls"):
            read(f"{secure.uri}/t")
        assert peer.headers.seen == []


def test_ctrl_c_ends_a_wait_for_the_server(peer, tmp_path):
    is_waiting, may_go_on = threading.Event(), threading.Event()
    peer.stream = lambda part: (is_waiting.set(), may_go_on.wait(60), flight.RecordBatchStream(part))[-1]
    command = [product.program(), "convert", f"{peer.uri}/t", "-o", tmp_path / "out.parquet"]
    # A background job starts with the signal ignored.
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert is_waiting.wait(30)
        process.send_signal(signal.SIGINT)
        status = process.wait(30)
    may_go_on.set()
    assert status == -signal.SIGINT and not any(tmp_path.iterdir())


def test_a_split_fetches_only_the_columns_that_it_needs(sales):
    options = {"columns": ["price"], "filter": "id < 4000"}
    with serve(sales[0], "--split-bytes", "20KB") as served:
        splits = inlay.scan(f"{served.uri}/sales", **options).splits(1)
        assert pa.concat_tables(pa.table(inlay.Split(split)) for split in splits) == read(sales[0], **options)
    assert len(splits) > 1 and all(b'"columns":["id","price"]' in unquote_to_bytes(split) for split in splits)


def test_random_scans_of_our_server_equal_those_of_its_files(sales):
    rng = random.Random(1)
    conditions = [
        "id < 4000",
        "id IN (1, 8000)",
        "year = 2031",
        "city LIKE '%\"%'",
        "price IS NULL",
        "NOT price > 9.25",
    ]
    with serve(sales[0], "--split-bytes", "20KB") as served:
        for _ in range(30):
            options = {
                "columns": rng.sample(sales[1].column_names, rng.randint(1, 4)),
                "filter": rng.choice([" AND ", " OR "]).join(rng.sample(conditions, rng.randint(0, 2))),
                "limit": rng.choice([None, 0, 1500]),
                "strings": "offsets",
            }
            assert read(f"{served.uri}/sales", **options) == read(sales[0], **options), options
        with pytest.raises(inlay.MissingFileError, match='no dataset "sale"'):
            read(f"{served.uri}/sale")
    with pytest.raises(inlay.Error, match="unavailable"):
        read(f"{served.uri}/sales")


def test_our_server_is_sent_the_columns_and_the_filter(tmp_path):
    """It cannot read `bad` in one partition, so a scan works only if it leaves that out."""
    for key, values in [(1, [b"fine"]), (2, [b"\xff"])]:
        (tmp_path / f"k={key}").mkdir()
        table = pa.table({"bad": pa.array(values).view(pa.string()), "n": pa.array([key], f"int{8 * key}")})
        pq.write_table(table, tmp_path / f"k={key}/a.parquet")
    with serve(f"t={tmp_path}") as served:
        with pytest.raises(inlay.Error, match="cannot be read"):
            read(served.uri)
        assert read(served.uri, columns=["bad"], filter="k = 1").to_pydict() == {"bad": ["fine"]}
        assert read(served.uri, columns=["n"], filter="k = 1") == pa.table({"n": pa.array([1], pa.int16())})
        assert cli("cat", served.uri, "--count").stdout == "2\n"


FORKING = """
import multiprocessing, sys, inlay
def count(uri):
    try:
        return len(inlay.read(uri))
    except inlay.Error as error:
        return str(error)
def in_child():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply(count, sys.argv[1:]))
print(count(sys.argv[1]))
in_child()
scan = inlay.scan(sys.argv[1])
in_child()
"""


def test_the_child_of_a_fork_works_or_says_why_not(peer):
    done = subprocess.run([sys.executable, "-c", FORKING, peer.uri], capture_output=True, text=True, timeout=60)
    parent, child, child_of_busy_parent = done.stdout.splitlines()
    assert parent == child == "10" and "forked while it was in use" in child_of_busy_parent


def test_a_served_server_keeps_its_token(peer):
    with serve(f"t={peer.uri}/rows?token=s3cret") as served, flight.connect(served.uri) as client:
        assert read(served.uri, filter="id < 5") == ROWS.slice(0, 5)
        (info,) = client.list_flights()
        assert not any(word in info.serialize() for word in (b"s3cret", b"127.0.0.1"))
        assert set(peer.headers.seen) == {"Bearer s3cret"}
