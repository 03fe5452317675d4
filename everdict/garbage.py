"""Keeps Python's garbage collector from going over and over what imports have made."""

import gc


def settle() -> None:
    """Call it once the apps are loaded."""
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
