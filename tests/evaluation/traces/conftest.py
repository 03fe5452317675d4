import pytest

from tests.servers.platforms.langfuse import SECRET_KEY, LangfuseStandIn
from tests.servers.platforms.mlflow import MlflowStandIn
from tests.servers.platforms.otlp import OtlpFile
from tests.servers.platforms.phoenix import PhoenixStandIn

STAND_INS = {"mlflow": MlflowStandIn, "phoenix": PhoenixStandIn, "langfuse": LangfuseStandIn}


@pytest.fixture(autouse=True)
def _langfuse_key(monkeypatch):
    monkeypatch.setenv("LANGFUSE_SECRET_KEY", SECRET_KEY)


@pytest.fixture
def mlflow():
    with MlflowStandIn() as server:
        yield server


@pytest.fixture(params=STAND_INS)
def platform(request):
    with STAND_INS[request.param]() as server:
        yield server


@pytest.fixture(params=[*STAND_INS, "otlp"])
def store(request, tmp_path):
    if request.param == "otlp":
        yield OtlpFile(tmp_path / "traces.json")
    else:
        with STAND_INS[request.param]() as server:
            yield server
