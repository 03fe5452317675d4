"""The real MLflow server and the platforms' own SDKs, which live in a virtual environment of their own."""

import os
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from tests.servers.mock import closed_port

PYTHON = os.environ.get("EVERDICT_TEST_PLATFORMS_PYTHON", "")
needs_platforms = pytest.mark.skipif(not PYTHON, reason="EVERDICT_TEST_PLATFORMS_PYTHON is not set")


def _environment(home):
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join((str(Path(PYTHON).parent), os.defpath)),
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }


def run_sdk(home, script, *arguments):
    """What the script printed."""
    command = [PYTHON, "-I", "-c", script, *map(str, arguments)]
    done = subprocess.run(command, cwd=home, env=_environment(home), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def real_mlflow(home):
    """Gives the server's address."""
    with closed_port() as holder:
        port = holder.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --workers 1 --backend-store-uri sqlite:///mlflow.db"
    log = home / "mlflow.log"
    with log.open("w") as file:
        command = [PYTHON, "-m", "mlflow", "server", *options.split()]
        server = psutil.Popen(command, cwd=home, env=_environment(home), stdout=file, stderr=file)
    try:
        while not _answers(f"http://127.0.0.1:{port}/health"):
            assert server.poll() is None, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        server.communicate()


def _answers(url):
    with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=5):
        return True
    return False
