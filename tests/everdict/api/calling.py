import json

from django.test import Client

from everdict.workspaces import keys
from everdict.workspaces.access import Actor, Role, open_workspace


class Caller(Client):
    """A client with a key of its own, whose bodies are JSON unless a `content_type` is given."""

    def __init__(self, workspace="default", role=Role.ADMIN):
        self.operator = Actor(open_workspace(workspace), Role.OPERATOR)
        super().__init__(headers={"Authorization": f"Bearer {keys.create(self.operator, role)[1]}"})

    def post(self, path, data=None, content_type="application/json", **options):
        return super().post(path, data, content_type, **options)

    def put(self, path, data="", content_type="application/json", **options):
        return super().put(path, data, content_type, **options)

    def patch(self, path, data="", content_type="application/json", **options):
        return super().patch(path, data, content_type, **options)

    def define(self, project):
        """Post each entry of a project file to its section."""
        for section, entries in project.items():
            for entry in entries:
                reply = self.post(f"/{section}", json.dumps(entry))
                assert reply.status_code == 201, reply.content
