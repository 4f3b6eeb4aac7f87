"""The keywords of each call, which docs/options.md describes. A test holds them to the library's table."""

import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import Literal, Protocol, TypedDict


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


class KmsClient(Protocol):
    """A key management service. pyarrow's clients fit. Its methods may be called on any thread."""

    def wrap_key(self, key: bytes, master_key: str, /) -> str | bytes: ...
    def unwrap_key(self, wrapped_key: str, master_key: str, /) -> bytes: ...


Location = str | os.PathLike[str]
Size = int | str
Texts = str | Iterable[str]


class KeyOptions(TypedDict, total=False):
    key_file: Location | None
    key_callback: Callable[[str], bytes | None] | None
    kms_client: KmsClient | None
    aad_prefix: str


class CommonOptions(KeyOptions, total=False):
    threads: int
    memory_limit: Size | None
    max_record_bytes: Size
    max_page_bytes: Size
    max_footer_bytes: Size
    max_columns: int
    max_nesting: int


class SplitOptions(CommonOptions, total=False):
    separator: str | None
    quotes: bool
    escapes: Literal["none", "quoted", "dump"] | None
    comment: str
    null_values: Texts
    pad_rows: bool
    rows_at: str
    row_column: str
    header: bool | None
    skip_lines: int
    encoding: str
    date_format: Texts
    epoch: Literal["s", "ms", "us", "ns"] | None
    timezone: str
    decimal_mark: Literal[".", ","] | None
    verify_checksums: bool


class FormatOptions(TypedDict, total=False):
    format: str
    schema: str | ArrowSchema | None
    schema_file: Location | None
    drop: Texts
    rename: Mapping[str, str]


class ReadOptions(SplitOptions, FormatOptions, total=False):
    columns: Texts
    filter: str | None
    offset: int
    tail: int | None
    take: Iterable[int] | None
    limit: int | None
    prune: bool
    strings: Literal["offsets", "view", "dictionary", "auto"]
    int96_unit: Literal["s", "ms", "us", "ns"] | None
    batch_rows: int
    read_ahead_bytes: Size
    partitioning: str
    table: str
    query: str
    connections: int
    recursive: bool
    ignore_prefixes: Texts
    types: Mapping[str, str]
    bad_rows: Location | None
    max_bad_rows: int | None


class FileOptions(CommonOptions, total=False):
    sort_by: Texts
    max_file_bytes: Size | None
    sync: bool
    compression: Literal["uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli", "none"] | None
    compression_level: int | None
    row_group_rows: int | None
    row_group_bytes: Size
    encodings: Literal["portable", "compact", "newest"]
    dictionary: bool
    dictionary_bytes: Size
    page_rows: int
    page_bytes: Size
    statistics: bool
    bloom_false_positive_rate: float
    bloom_filters: Texts
    statistics_bytes: Size
    page_index: bool
    shredding: bool
    page_version: Literal["v1", "v2"]
    arrow_schema: bool
    metadata: Mapping[str, str | bytes]
    sorting_columns: Texts
    column_options: Mapping[str, str | float]
    footer_key: str
    column_keys: Mapping[str, str]
    plaintext_footer: bool
    cipher: Literal["aes_gcm", "aes_gcm_ctr"]
    store_aad_prefix: bool
    wrap_keys: bool
    decrypt: bool


class CompactOptions(FileOptions, total=False):
    int96_unit: Literal["s", "ms", "us", "ns"] | None


class WriteOptions(FileOptions, FormatOptions, total=False):
    if_exists: Literal["refuse", "append", "replace", "replace_file", "replace_partitions"]
    partition_by: Texts
    memory_budget: Size
    max_open_files: int
    keep_unused_entries: bool
    write_header: bool
    separator: str | None
    null_values: Texts


class ConvertOptions(ReadOptions, WriteOptions, total=False):
    input_format: str
    write_separator: str | None
    write_null: str


def native_options(options: Mapping[str, object]) -> dict[str, object]:
    """The values as the library takes them: truth values, text, lists of text and lists of pairs."""
    return {name: _native_value(name, value) for name, value in options.items()}


def _native_value(name: str, value: object) -> object:
    if name in ("key_callback", "kms_client"):
        return value
    if value is None or isinstance(value, bool) or (name == "schema" and hasattr(value, "__arrow_c_schema__")):
        return value
    if isinstance(value, Mapping):
        return [(_native_text(name, key), _native_text(name, item)) for key, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        # Row numbers come by the thousand, and often as a NumPy array.
        items = value.tolist() if getattr(value, "ndim", 0) == 1 and hasattr(value, "tolist") else value
        return [b"%d" % item if type(item) is int else _native_text(name, item) for item in items]
    return _native_text(name, value)


def _native_text(name: str, value: object) -> bytes:
    if isinstance(value, bytes | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, str | Number):
        return str(value).encode(errors="surrogateescape")
    raise TypeError(f"option {name} cannot take a {type(value).__name__}")
