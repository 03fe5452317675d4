"""The pages for results: scorecards, their trials, their trend, and diffs."""

from evaluation.comparison.admin import diff, overview, scorecards, trials  # noqa: F401
