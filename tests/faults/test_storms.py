"""The short form of the storm: each kind of fault at least once. The long form is a command."""

from functools import partial

import pytest

from tests.faults.storm import checks
from tests.faults.storm.cluster import Cluster
from tests.faults.storm.embedded import Embedded, small_disk
from tests.faults.storm.records import Records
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


def assert_nothing_paid_twice(after):
    assert checks.breaches(after) == {}
    stored = Records(after.site.install)
    assert checks.charged(stored) == after.site.provider.accepted
    assert not [row for rows in stored.messages.values() for row in rows if row.is_error]


def test_a_cluster_keeps_its_guarantees_through_every_kind_of_fault(cluster, make_cluster):
    with storm(make_cluster, cluster, forecast(Cluster.faults, 10, seed=1), seed=1, gap=1.5) as after:
        assert checks.breaches(after) == {}


@pytest.mark.once
def test_two_services_on_one_home_keep_them_through_kills_and_a_full_disk(install):
    faults = forecast(Embedded.faults, 4, seed=1)
    with small_disk(install.home), storm(Embedded, install, faults, seed=1, gap=2.5) as after:
        assert checks.breaches(after) == {}


def test_a_deploy_of_a_cluster_pays_for_no_call_twice(cluster, redis, postgres):
    site = partial(Cluster, postgres=postgres, redis=redis)
    with storm(site, cluster, ["deploy"], seed=1, gap=0) as after:
        assert_nothing_paid_twice(after)


@pytest.mark.once
def test_a_deploy_of_embedded_services_pays_for_no_call_twice(install):
    with storm(Embedded, install, ["deploy"], seed=1, gap=0) as after:
        assert_nothing_paid_twice(after)
