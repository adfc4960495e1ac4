from django.apps import AppConfig


class TalliesConfig(AppConfig):
    name = "hrassistant.directory.tallies"
    label = "tallies"
