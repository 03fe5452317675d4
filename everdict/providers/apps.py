from django.apps import AppConfig


class ProvidersConfig(AppConfig):
    name = "everdict.providers"

    def ready(self) -> None:
        from everdict.providers.section import MODELS
        from everdict.workspaces import sections

        sections.register(MODELS)
