"""Have XLA make one kernel of a small loop, in this library's programs and in no others.

A small model samples three times as fast in one. The option would make a user's own long
`lax.map` take quadratic time, so it cannot go in XLA_FLAGS, and JAX offers no other way to set it.
"""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

_NAME, _BYTES = b"xla_cpu_small_while_loop_byte_threshold", b"65536"
# Field numbers: executable_build_options, its debug_options, and their xla_backend_extra_options.
_PATH = (3, 3, 500)
_thread = threading.local()


@contextlib.contextmanager
def in_this_thread() -> Iterator[None]:
    # It only saves time, so a JAX that has moved this must not stop a fit.
    with contextlib.suppress(ImportError, AttributeError, TypeError):
        _install()
    _thread.is_ours = True
    try:
        yield
    finally:
        _thread.is_ours = False


@functools.cache
def _install() -> None:
    from jax._src import compiler

    stock, setting = compiler.get_compile_options, _field(1, _NAME) + _field(2, _BYTES)
    parse = type(stock(1, 1)).ParseFromString
    for number in reversed(_PATH):
        setting = _field(number, setting)

    def options(*arguments: Any, **keywords: Any) -> Any:
        found = stock(*arguments, **keywords)
        if not getattr(_thread, "is_ours", False):
            return found
        # Protocol buffers merge when they are joined.
        return parse(found.SerializeAsString() + setting)

    compiler.get_compile_options = options


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
