from everdict.workspaces.models import Version


class Model(Version):
    pass
