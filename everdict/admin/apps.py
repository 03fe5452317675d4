from django.apps import AppConfig


class AdminConfig(AppConfig):
    name = "everdict.admin"
    label = "everdict_admin"
