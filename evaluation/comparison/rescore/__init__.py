"""Scores stored answers again, as a new scorecard, without calling the agent."""
