from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ProvidersConfig(AppConfig):
    name = "everdict.providers"

    def ready(self) -> None:
        from everdict.providers.prices import learn_vendor_rates
        from everdict.providers.section import MODELS
        from everdict.workspaces import sections

        sections.register(MODELS)
        post_migrate.connect(learn_vendor_rates, sender=self)
