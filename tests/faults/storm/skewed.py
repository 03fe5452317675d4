"""A Celery worker whose wall clock is off by as many seconds as the file named in SKEW_FILE says."""

import os
import runpy
import sys
import threading
import time
from pathlib import Path


def follow(path):
    origin = time.time() - time.monotonic()
    while not path.exists():
        time.sleep(0.1)
    import time_machine

    traveller, applied = time_machine.travel(time.time()).start(), None
    while True:
        if (skew := path.read_text()) and skew != applied:
            traveller.move_to(origin + time.monotonic() + float(applied := skew))
            time.time()  # The moved clock stands still until it is first read.
        time.sleep(0.1)


if __name__ == "__main__":
    threading.Thread(target=follow, args=[Path(os.environ["SKEW_FILE"])], daemon=True).start()
    sys.argv += ["--hostname", f"worker-{os.getpid()}@storm"]  # As `serve` names its own.
    runpy.run_module("celery", run_name="__main__")
