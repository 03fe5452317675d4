"""The full settings: the core, plus the API and the admin."""

from everdict.settings.admin import *  # noqa: F403
from everdict.settings.core import *  # noqa: F403
from everdict.settings.web import *  # noqa: F403
