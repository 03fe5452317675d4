import shlex
import subprocess
import sys

import pytest
import yaml

from tests.projects import write


@pytest.fixture
def typed(cli, tmp_path, monkeypatch):
    """Runs an example's commands in this process. Each must succeed. Gives what each printed."""
    monkeypatch.chdir(tmp_path)

    def run(commands):
        printed = []
        for line in commands.splitlines():
            program, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
            result = cli(*arguments)
            assert (program, result.code) == ("everdict", 0), f"{line}\n{result.out}{result.err}"
            printed.append(result.out)
        return printed

    return run


@pytest.fixture
def joined(server, tmp_path, monkeypatch):
    """Writes YAML examples as one project file, with its models and HTTP agents on the mock server."""
    monkeypatch.setenv("OPENAI_API_KEY", "openai-test-key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "anthropic-test-key")

    def join(*examples):
        content = {}
        for example in examples:
            content |= yaml.safe_load(example.replace("http://127.0.0.1:9001", server.url))
        for model in content.get("models", []):
            model["base_url"] = f"{server.url}/v1"
        return write(tmp_path, yaml.safe_dump(content), "everdict.yaml")

    return join


def shell(install, commands, **env):
    """Runs an example in a real shell. Gives what it printed."""
    script = f'everdict() {{ "{sys.executable}" -m everdict "$@"; }}\n{commands}'
    done = subprocess.run(
        ["sh", "-ec", script], cwd=install.folder, env=install.env | env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
