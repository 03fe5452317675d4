"""The entry point of both `everdict` and `manage.py`."""

import atexit
import gc
import os
import sys
import traceback

# These never touch the web apps, whose import would be a fifth of their start-up.
HEADLESS = {
    *("agent", "alerts", "apikey", "apply", "baseline", "budget", "diff", "doctor", "export", "init"),
    *("prune", "queue", "report", "rescore", "runs", "runschedule", "schedules", "secret", "traces"),
    *("usage", "view"),
}
HELP = ("help", "--help", "-h")


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command in ("--version", "version"):
        from importlib.metadata import version

        print(version("everdict"))
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = (
        "everdict.settings.commands" if command in HEADLESS else "everdict.settings"
    )
    # Imports make many objects and no garbage, so collecting during them only costs time.
    gc.disable()
    atexit.register(gc.freeze)  # Nor is there a point in collecting on the way out.
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands
    from django.db import OperationalError

    from everdict import database, garbage
    from everdict.errors import suggestion

    try:
        django.setup()
        garbage.settle()
        if command in HELP and len(sys.argv) <= 2:
            print(_overview())
            return
        if command not in (*get_commands(), *HELP):
            hint = (
                "Options follow the command."
                if command.startswith("-")
                else suggestion(command, get_commands())
            )
            print(f'error: there is no command "{command}". {hint}', file=sys.stderr)
            sys.exit(2)
        if command == "createsuperuser":
            database.prepare()
        execute_from_command_line()
    except ImproperlyConfigured as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except OperationalError as error:
        print(f"error: the database could not be used: {str(error).strip()}", file=sys.stderr)
        sys.exit(3)
    except Exception:
        traceback.print_exc()
        sys.exit(3)  # Python's own 1 would read as a regression.


def _overview() -> str:
    """Django's own list groups commands by app, and buries ours among those meant for its developers."""
    from django.core.management import get_commands, load_command_class

    from everdict.command import Command

    commands = {name: load_command_class(app, name) for name, app in sorted(get_commands().items())}
    lines = [
        f"  {name:<16} {command.help.partition('. ')[0].rstrip('.')}"
        for name, command in commands.items()
        if isinstance(command, Command) or name in ("createsuperuser", "migrate")
    ]
    return "\n".join(["usage: everdict COMMAND [--help]", "", *lines])
