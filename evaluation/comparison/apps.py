from django.apps import AppConfig


class ComparisonConfig(AppConfig):
    name = "evaluation.comparison"

    def ready(self) -> None:
        from evaluation.comparison import confirm
        from evaluation.comparison.rescore.target import RescoreTarget
        from evaluation.comparison.reviewer import ScheduleReviewer
        from evaluation.scorecards.scored import ScoredTarget
        from schedules import targets
        from schedules.engine.endings import run_ended

        ScoredTarget.reviewer = ScheduleReviewer()
        targets.register(RescoreTarget())
        run_ended.connect(confirm.settle)
