"""What a backup says about itself."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from everdict.wording import counted

NAME = "manifest.json"


class Listing(Struct, frozen=True):
    columns: list[str]
    rows: int


class Manifest(Struct, frozen=True):
    format: Literal[1]
    made_at: datetime
    secret_key: str
    migrations: list[tuple[str, str]]
    tables: dict[str, Listing]
    files: int
    links: dict[str, str]
    """The symbolic links in the agents' homes, and what they point to."""

    def __str__(self) -> str:
        return f"{self.rows:,} rows, and {counted(self.files, 'file')} of agents' homes"

    @property
    def rows(self) -> int:
        return sum(listing.rows for listing in self.tables.values())


def member(table: str) -> str:
    return f"tables/{table}.jsonl"
