from django.apps import AppConfig


class ScorecardsConfig(AppConfig):
    name = "evaluation.scorecards"

    def ready(self) -> None:
        from evaluation.scorecards.target import ScorecardTarget
        from schedules import targets

        targets.register(ScorecardTarget())
