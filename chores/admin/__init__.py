from chores.admin import agents, chores, session_schedules, sessions  # noqa: F401
