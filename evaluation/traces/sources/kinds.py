"""The kinds of source that users can register."""

from evaluation.traces.sources.langfuse import Langfuse
from evaluation.traces.sources.mlflow import Mlflow
from evaluation.traces.sources.otlp import Otlp
from evaluation.traces.sources.phoenix import Phoenix

AnySource = Mlflow | Phoenix | Langfuse | Otlp
