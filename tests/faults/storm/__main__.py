"""The long form of the storm. Exits with 1 if a guarantee did not hold, and then keeps the logs."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tests.faults.storm import checks
from tests.faults.storm.cluster import Cluster
from tests.faults.storm.embedded import Embedded, small_disk
from tests.faults.storm.records import Records
from tests.faults.storm.weather import forecast, storm
from tests.installation import Installation
from tests.servers.databases import Postgres, Redis

parser = argparse.ArgumentParser(prog="python -m tests.faults.storm", description=__doc__)
parser.add_argument("--faults", type=int, default=200)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--gap", type=float, default=3.5, help="the mean seconds between two faults")
parser.add_argument("--embedded", action="store_true")
options = parser.parse_args()
say = partial(print, flush=True)

folder = Path(tempfile.mkdtemp(prefix="everdict-storm-"))
say(f"Logs are in {folder}.")
with ExitStack() as stack:
    install = Installation(folder, EVERDICT_DATABASE_URL="", EVERDICT_BROKER_URL="")
    if options.embedded:
        stack.enter_context(small_disk(install.home))
        make_site, kinds = Embedded, Embedded.faults
    else:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        install.env |= {
            "EVERDICT_DATABASE_URL": postgres.url(postgres.new_database()),
            "EVERDICT_BROKER_URL": redis.url,
            "EVERDICT_SECRET_KEY": "storm-key-" * 6,
        }
        make_site, kinds = partial(Cluster, postgres=postgres, redis=redis), Cluster.faults
    assert stack.enter_context(install).run("migrate").code == 0
    faults = forecast(kinds, options.faults, options.seed)
    after = stack.enter_context(storm(make_site, install, faults, options.seed, options.gap, say))
    stored, found = Records(install), checks.breaches(after)

for (kind, status), number in sorted(Counter((run.kind, run.status) for run in stored.runs).items()):
    say(f"{number:6} {kind} runs {status}")
say(f"{checks.charged(stored)} calls stored, of {after.site.provider.accepted} that the provider took on.")
say(f"The longest wait was {max(seconds for _, seconds in checks.waits(after, stored)):.1f} s.")
for check in checks.CHECKS:
    breaches = found.get(check.__name__, [])
    say(
        f"{check.__name__}: {f'{len(breaches)} breaches' if breaches else 'holds'}",
        *breaches[:10],
        sep="\n  ",
    )
if found:
    sys.exit(1)
shutil.rmtree(folder)
