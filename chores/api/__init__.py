from chores.api import agents, session_schedules, sessions

urlpatterns = [*agents.urlpatterns, *sessions.urlpatterns, *session_schedules.urlpatterns]
