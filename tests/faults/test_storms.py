"""The short form of the storm: each kind of fault at least once. The long form is a command."""

from functools import partial

import pytest

from tests.faults.storm import checks
from tests.faults.storm.cluster import Cluster
from tests.faults.storm.embedded import Embedded, small_disk
from tests.faults.storm.weather import forecast, storm
from tests.servers.databases import Postgres

pytestmark = pytest.mark.timeout(300)


@pytest.fixture
def make_cluster(cluster, redis):
    """With a PostgreSQL of its own, since the storm restarts it."""
    with Postgres() as postgres:
        cluster.env["EVERDICT_DATABASE_URL"] = postgres.url(postgres.new_database())
        assert cluster.run("migrate").code == 0
        yield partial(Cluster, postgres=postgres, redis=redis)


def test_a_cluster_keeps_its_guarantees_through_a_deploy_and_every_kind_of_fault(cluster, make_cluster):
    with storm(make_cluster, cluster, forecast(Cluster.faults, 10, seed=1), seed=1, gap=1.5) as after:
        assert checks.breaches(after) == {}


@pytest.mark.once
def test_two_services_on_one_home_keep_them_through_a_deploy_kills_and_a_full_disk(install):
    faults = forecast(Embedded.faults, 3, seed=1)
    with small_disk(install.home), storm(Embedded, install, faults, seed=1, gap=2) as after:
        assert checks.breaches(after) == {}
