"""The statistics of a verdict, as pure functions of tallies."""
