"""How the tests of SQL call the product."""

import ctypes

import pyarrow as pa

import inlay


class CSource(ctypes.Structure):
    _fields_ = [*((name, ctypes.c_char_p) for name in ("name", "location", "options")), ("stream", ctypes.c_void_p)]


def rows(sql, sources=None, parameters=(), **options):
    return [tuple(row.values()) for row in pa.table(inlay.query(sql, sources, parameters, **options)).to_pylist()]
