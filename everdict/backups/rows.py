"""Any model's rows as lines of JSON, a batch at a time, in a form that belongs to neither database."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, Any

import msgspec
from django.db import connection, connections, models

from everdict.database import Table, as_text

BATCH_ROWS = 200
BATCH_BYTES = 2**20

Model = type[models.Model]

_AS_IS = (models.TextField, models.CharField, models.IntegerField, models.FloatField, models.BooleanField)
_encoder = msgspec.json.Encoder(enc_hook=str)
_decoder = msgspec.json.Decoder(list[Any])


def columns(model: Model) -> list[str]:
    return [str(field.column) for field in model._meta.concrete_fields]


def dump(model: Model, file: IO[bytes]) -> int:
    """A JSON column stays the text that it is stored as, which also keeps its null apart from SQL's."""
    wanted = (
        as_text(field.attname) if isinstance(field, models.JSONField) else field.attname
        for field in model._meta.concrete_fields
    )
    # One blob can be megabytes.
    size = 4 if any(isinstance(field, models.BinaryField) for field in model._meta.fields) else BATCH_ROWS
    rows = model._base_manager.order_by("pk").values_list(*wanted).iterator(chunk_size=size)
    count = 0
    while batch := list(islice(rows, size)):
        file.write(_encoder.encode_lines(batch))
        count += len(batch)
    return count


def load(model: Model, order: list[str], file: IO[bytes], reseal: Callable[[str], str]) -> None:
    """`reseal` is applied to the columns whose names start with `encrypted`."""
    fields = {field.column: field for field in model._meta.concrete_fields}
    steps = [(place, step) for place, name in enumerate(order) if (step := _step(fields[name], reseal))]
    batches = _batches(file, steps)
    if connection.vendor == "sqlite":
        table = Table(model, order)
        for batch in batches:
            table.write(batch)
        return
    names = ", ".join(map(connection.ops.quote_name, order))
    with (
        connection.wrap_database_errors,
        connection.connection.cursor() as cursor,
        cursor.copy(f'COPY "{model._meta.db_table}" ({names}) FROM STDIN') as copy,
    ):
        for row in chain.from_iterable(batches):
            copy.write_row(row)


def _batches(file: IO[bytes], steps: list[tuple[int, Callable[[Any], Any]]]) -> Iterator[list[Any]]:
    while batch := _decoder.decode_lines(file.read(BATCH_BYTES) + file.readline()):
        for place, step in steps:
            for row in batch:
                if row[place] is not None:
                    row[place] = step(row[place])
        yield batch


def _step(field: "models.Field[Any, Any]", reseal: Callable[[str], str]) -> Callable[[Any], Any] | None:
    """What turns a JSON value into the database's form, unless it is that already."""
    if field.name.startswith("encrypted"):
        return reseal
    if isinstance(field, models.ForeignKey):
        return _step(field.target_field, reseal)
    if isinstance(field, (*_AS_IS, models.JSONField)):
        return None
    database = connections["default"]
    return lambda value: field.get_db_prep_value(field.to_python(value), database)
