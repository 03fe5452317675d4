"""Points Everdict at a scratch home, whatever the environment says."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("EVERDICT_") and "_TEST_" not in name]:
    del os.environ[name]

os.environ["EVERDICT_HOME"] = tempfile.mkdtemp(prefix="everdict-tests-")
atexit.register(shutil.rmtree, os.environ["EVERDICT_HOME"], ignore_errors=True)

ON_POSTGRES = bool(os.environ.get("EVERDICT_TEST_CLUSTER"))
if ON_POSTGRES:
    # The port is filled in once the private server is up.
    os.environ["EVERDICT_DATABASE_URL"] = "postgres://everdict@127.0.0.1:1/everdict"

from everdict.settings import *  # noqa: E402, F403
from everdict.settings import DATABASES, HOME  # noqa: E402

os.environ.pop("EVERDICT_DATABASE_URL", None)
if not ON_POSTGRES:
    # Threads cannot share a database in memory.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
