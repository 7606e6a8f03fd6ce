"""All that crosses between the grader and a notebook's process. It travels as JSON."""

from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from bayescourse.checking import plain


@dataclass(frozen=True)
class RunCell:
    source: str
    skip: list[int]  # statements that were stopped on an earlier run


@dataclass(frozen=True)
class Finish:
    """The last cell has run."""


@dataclass(frozen=True)
class Ask:
    request: dict[str, Any]  # for `evidence.collect`


@dataclass(frozen=True)
class Resume:
    """The judge has no more to ask at this checkpoint."""


@dataclass(frozen=True)
class Ready:
    failure: str = ""


@dataclass(frozen=True)
class Started:
    statement: int


@dataclass(frozen=True)
class Paused:
    question: str  # empty where every answer is checked


@dataclass(frozen=True)
class Evidence:
    reply: dict[str, Any]


@dataclass(frozen=True)
class Done:
    outputs: list[list[str]]


Message = RunCell | Finish | Ask | Resume | Ready | Started | Paused | Evidence | Done
_KINDS = {kind.__name__: kind for kind in Message.__args__}


def send(connection: Connection, message: Message) -> None:
    connection.send_bytes(plain.dumps([type(message).__name__, vars(message)]))


def receive(connection: Connection, most_bytes: int | None = None) -> Message:
    kind, fields = plain.loads(connection.recv_bytes(most_bytes))
    return _KINDS[kind](**fields)
