"""Fast, exact reading and writing of Parquet, Arrow IPC, CSV and JSON.

Data comes and goes through Arrow's PyCapsule protocol, so pyarrow, Polars, DuckDB and pandas exchange it without a
copy, and none of them is required. Calls release the GIL, raise `Error` on bad input, and give notes as warnings.
"""

import json
import os
from collections.abc import Iterable, Mapping
from typing import IO, Any, Protocol, Unpack

from . import _inlay
from ._inlay import Error, MessageType, MissingFileError, Note, Scan, Schema, Table, WriteSummary
from .options import (
    CompactOptions,
    ConvertOptions,
    KeyOptions,
    Location,
    ReadOptions,
    SplitOptions,
    WriteOptions,
    native_options,
)
from .parameters import Parameters, native_parameters

__version__ = _inlay.__version__
__all__ = [
    "Error",
    "MessageType",
    "MissingFileError",
    "Note",
    "Scan",
    "Schema",
    "Split",
    "Table",
    "WriteSummary",
    "compact",
    "convert",
    "parse_schema",
    "query",
    "read",
    "read_footer",
    "scan",
    "write",
]

Source = Location | IO[bytes] | IO[str]
Sources = Source | Iterable[Source]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


def _native_source(source: Any) -> tuple[bytes, bytes | None]:
    """A path, or a file object's name and the rest of its content."""
    if not hasattr(source, "read"):
        return os.fsencode(source), None
    name = getattr(source, "name", None)
    name = os.path.basename(name) if isinstance(name, str) else ""
    content = source.read()
    # With this extension, the first bytes tell the format, and may tell that it is text.
    name = name if os.path.splitext(name)[1] else f"{name or type(source).__name__}.txt"
    return os.fsencode(name), content.encode() if isinstance(content, str) else bytes(content)


def _native_sources(sources: Any) -> list[tuple[bytes, bytes | None]]:
    is_one = isinstance(sources, str | bytes) or hasattr(sources, "read") or not isinstance(sources, Iterable)
    return [_native_source(source) for source in ([sources] if is_one else sources)]


def parse_schema(text: str | bytes, file_name: str = "schema") -> MessageType:
    """Parses message-type text, or the bytes of a file of it. `file_name` is what errors call it."""
    return _inlay.parse_schema(text, file_name)


def scan(sources: Sources, **options: Unpack[ReadOptions]) -> Scan:
    """Plans the reading of files, folders, globs, URIs or file objects. Rows are read only as a consumer asks."""
    return _inlay.scan(_native_sources(sources), native_options(options))


def read(sources: Sources, **options: Unpack[ReadOptions]) -> Table:
    """Reads into memory what `scan` would give."""
    return _inlay.read(_native_sources(sources), native_options(options))


def query(
    sql: str,
    sources: Mapping[str, Location | ArrowStream] | None = None,
    parameters: Parameters = (),
    *,
    threads: int = 0,
    memory_limit: int | str | None = None,
) -> Scan:
    """Runs SQL over locations, scans, tables and data frames by name. Each consumer after the first runs it again."""
    native: dict[str, object] = {
        name: rows if hasattr(rows, "__arrow_c_stream__") else os.fsencode(rows)
        for name, rows in (sources or {}).items()
    }
    resources = native_options({"threads": threads, "memory_limit": memory_limit})
    return _inlay.query(sql, native, native_parameters(parameters), *resources.values())


def read_footer(source: Source, **options: Unpack[KeyOptions]) -> dict[str, Any]:
    """What one Parquet file says about itself: its key-value pairs, row groups, sizes, encodings and statistics."""
    return json.loads(_inlay.footer_as_json(_native_source(source), native_options(options)))


def write(data: ArrowStream, destination: Location, **options: Unpack[WriteOptions]) -> WriteSummary:
    """Writes a table, a data frame or a stream to a file, which it replaces atomically, or to a partitioned folder."""
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"cannot write a {type(data).__name__}: it has no __arrow_c_stream__")
    # Views that inlay has chosen are not to become the type of the copy's columns.
    stored = data._stored_schema if isinstance(data, Table | Scan) else None
    stream = data.__arrow_c_stream__(stored.__arrow_c_schema__()) if stored else data.__arrow_c_stream__()
    return _inlay.write(stream, os.fsencode(destination), native_options(options))


def convert(sources: Sources, destination: Location, **options: Unpack[ConvertOptions]) -> WriteSummary:
    """Copies any format to any other, in bounded memory. With no `schema`, the types of text are inferred."""
    return _inlay.convert(_native_sources(sources), os.fsencode(destination), native_options(options))


def compact(folder: Location, **options: Unpack[CompactOptions]) -> WriteSummary:
    """Rewrites each partition's small Parquet files as large ones, in place, beside other writers and readers."""
    return _inlay.compact(os.fsencode(folder), native_options(options))


class Split:
    """The rows of one of `Scan.splits()`, in any process. It pickles, and reads as a `Scan` does."""

    def __init__(self, plan: bytes, **options: Unpack[SplitOptions]) -> None:
        self.plan = plan
        self._options = native_options(options)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _inlay.read_split(self.plan, self._options, requested_schema)
