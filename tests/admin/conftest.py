import pytest

from tests.admin.furnishing import furnish
from tests.admin.surfing import Surfer


@pytest.fixture
def root(operator, transactional_db, settings, tmp_path):
    settings.HOME = tmp_path
    return Surfer()


@pytest.fixture
def furnished(root, operator, server, tmp_path):
    furnish(operator, server, tmp_path)
