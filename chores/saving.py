"""Saves a file so that a reader, a crash or a full disk finds either the old text or the new."""

import os
import shutil
import uuid
from pathlib import Path


def replace_file(path: Path, text: str) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
