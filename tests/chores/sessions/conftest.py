import pytest

from tests.everdict.api.calling import Caller


class Talk:
    """One session, through the API."""

    def __init__(self, api):
        self.api = api
        self.path = f"/sessions/{api.post('/sessions', {'agent': 'eve'}).json()['id']}"

    def post(self, path, **body):
        return self.api.post(f"{self.path}/{path}", body)

    def patch(self, path, **body):
        return self.api.patch(f"{self.path}/{path}", body)

    def delete(self, path):
        return self.api.delete(f"{self.path}/{path}")

    def list(self, path, key=None):
        rows = self.api.get(f"{self.path}/{path}").json()["results"]
        return [row[key] for row in rows] if key else rows

    def daily(self, message="Stand up."):
        return self.post("schedules", message=message, cron_expression="0 9 * * *")


@pytest.fixture
def talk(stage):
    return Talk(Caller())
