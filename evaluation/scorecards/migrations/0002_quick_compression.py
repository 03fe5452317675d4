"""PostgreSQL's default compression takes longer than all the rest of storing a long output."""

from typing import Any

from django.db import migrations


def use_lz4(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "postgresql":
        return
    with editor.connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
        )
        if cursor.fetchone():
            cursor.execute(
                "ALTER TABLE scorecards_trial ALTER output SET COMPRESSION lz4, ALTER detail SET COMPRESSION lz4"
            )


class Migration(migrations.Migration):
    dependencies = [("scorecards", "0001_initial")]

    operations = [migrations.RunPython(use_lz4, migrations.RunPython.noop)]
