from django.apps import AppConfig


class CatalogConfig(AppConfig):
    name = "evaluation.catalog"

    def ready(self) -> None:
        from evaluation.catalog.datasets import DATASETS
        from evaluation.catalog.harnesses import HARNESSES
        from evaluation.catalog.judges import JUDGES
        from everdict.workspaces import sections

        sections.register(DATASETS, HARNESSES, JUDGES)
