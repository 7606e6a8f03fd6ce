"""The students' copy of an assignment, as it was at one time."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["given", "answer", "check", "written"]


@dataclass(frozen=True)
class Given:
    """One cell, as it was handed out."""

    name: str  # its nbgrader id, if it has one
    role: Role
    is_code: bool
    source: str
    points: float = 0
    checksum: str = ""


@dataclass(frozen=True)
class Item:
    """A question as the notebook has it: a name and its points."""

    name: str
    maximum: float
    is_written: bool


@dataclass(frozen=True)
class Edition:
    digest: str  # of the file that it was read from
    cells: list[Given]

    @property
    def items(self) -> list[Item]:
        asked = (cell for cell in self.cells if cell.role in ("check", "written"))
        return [Item(cell.name, cell.points, cell.role == "written") for cell in asked]

    @property
    def maximum(self) -> float:
        return sum(item.maximum for item in self.items)

    def names(self, role: Role) -> list[str]:
        return [cell.name for cell in self.cells if cell.role == role]
