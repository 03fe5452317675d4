from evaluation.catalog.admin import callables, datasets  # noqa: F401
