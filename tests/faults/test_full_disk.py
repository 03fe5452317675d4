import resource
import subprocess
from functools import partial

import pytest

from tests.installation import Installation


@pytest.mark.once
def test_first_use_on_a_full_disk_names_the_cause(tmp_path):
    with Installation(tmp_path) as install:
        install.home.mkdir()
        no_room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (0, 0))
        process = install.start("runs", "list", preexec_fn=no_room, stderr=subprocess.PIPE, text=True)
        error = process.communicate()[1]
    assert process.returncode == 2
    assert error.startswith(f"error: cannot create {install.home / 'secret_key'}: File too large.")
