"""Every kind of harness. A new one is a file in this folder and a name here."""

from evaluation.harnesses.command import CommandHarness
from evaluation.harnesses.http import HttpHarness
from evaluation.harnesses.model import ModelHarness
from evaluation.harnesses.python import PythonHarness

AnyHarness = ModelHarness | HttpHarness | CommandHarness | PythonHarness
