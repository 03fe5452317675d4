import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Presence",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("part", models.CharField(choices=[("worker", "Worker"), ("clock", "Clock")], max_length=10)),
                ("lanes", models.JSONField(default=list)),
                ("host", models.CharField(max_length=400)),
                ("process", models.BigIntegerField(help_text="Empty once it has stopped.", null=True)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("done", models.BigIntegerField(default=0)),
                ("errors", models.BigIntegerField(default=0)),
                ("usd", models.FloatField(default=0)),
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "trigger",
                    models.CharField(
                        choices=[("schedule", "Schedule"), ("manual", "Manual"), ("confirm", "Confirm")],
                        default="manual",
                        max_length=10,
                    ),
                ),
                ("scheduled_for", models.DateTimeField()),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("kind", models.CharField(max_length=20)),
                ("payload", models.JSONField()),
                ("lane", models.CharField(default="default", max_length=100)),
                ("max_usd", models.FloatField(null=True)),
                ("deadline_at", models.DateTimeField(null=True)),
                (
                    "serial",
                    models.CharField(
                        blank=True,
                        help_text="Runs that share this start one at a time, oldest first.",
                        max_length=120,
                    ),
                ),
                (
                    "held",
                    models.BooleanField(default=False, help_text="Nothing starts it until this is lifted."),
                ),
                (
                    "attended",
                    models.BooleanField(
                        default=False, help_text="Only the command that made it works on it."
                    ),
                ),
                (
                    "pins",
                    models.JSONField(
                        help_text="The versions that it uses. Empty until it is planned.", null=True
                    ),
                ),
                ("planned", models.BigIntegerField(default=0)),
                ("concurrency", models.PositiveIntegerField(default=1)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("incomplete", "Incomplete"),
                            ("failed", "Failed"),
                            ("canceled", "Canceled"),
                            ("skipped", "Skipped"),
                            ("missed", "Missed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("incomplete", "Incomplete"),
                            ("failed", "Failed"),
                            ("canceled", "Canceled"),
                            ("skipped", "Skipped"),
                            ("missed", "Missed"),
                        ],
                        help_text="The status it takes once its calls have stopped.",
                        max_length=10,
                    ),
                ),
                (
                    "healthy",
                    models.BooleanField(
                        default=False, help_text="It ended well enough to count as a success."
                    ),
                ),
                (
                    "stalls",
                    models.PositiveIntegerField(
                        default=0, help_text="Attempts in a row that died without progress."
                    ),
                ),
                (
                    "queued_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When it last joined the line."
                    ),
                ),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("done", models.BigIntegerField(default=0)),
                ("errors", models.BigIntegerField(default=0)),
                ("usd", models.FloatField(default=0)),
                ("host", models.CharField(max_length=400)),
                ("process", models.BigIntegerField()),
                ("expires_at", models.DateTimeField()),
                (
                    "slots",
                    models.PositiveIntegerField(default=0, help_text="Its part of the run's concurrency."),
                ),
                ("wanted", models.PositiveIntegerField(default=0, help_text="How many slots it could fill.")),
                ("checkpoints", models.BigIntegerField(default=0)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="leases", to="schedules.run"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("key", models.CharField(max_length=120, verbose_name="id")),
                ("name", models.CharField(max_length=250)),
                ("project", models.CharField(blank=True, max_length=300)),
                (
                    "owner",
                    models.CharField(
                        blank=True,
                        db_index=True,
                        help_text="The chore or session that manages it, if any.",
                        max_length=120,
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("payload", models.JSONField()),
                ("lane", models.CharField(default="default", max_length=100)),
                ("max_usd", models.FloatField(blank=True, null=True)),
                ("cron", models.CharField(blank=True, max_length=200)),
                ("rrule", models.TextField(blank=True)),
                ("at", models.DateTimeField(blank=True, null=True)),
                (
                    "anchor",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When the timing was last set."
                    ),
                ),
                ("timezone", models.CharField(default="UTC", max_length=64)),
                (
                    "overlap",
                    models.CharField(
                        choices=[("skip", "Skip"), ("queue_one", "Queue One"), ("allow", "Allow")],
                        default="skip",
                        max_length=10,
                    ),
                ),
                ("catch_up", models.FloatField(default=43200)),
                ("jitter", models.FloatField(default=0)),
                ("start", models.DateTimeField(blank=True, null=True)),
                ("end", models.DateTimeField(blank=True, null=True)),
                ("max_runs", models.PositiveIntegerField(blank=True, null=True)),
                ("deadline", models.FloatField(blank=True, null=True)),
                ("pause_after", models.PositiveIntegerField(blank=True, null=True)),
                ("enabled", models.BooleanField(default=True)),
                (
                    "pause_reason",
                    models.TextField(blank=True, help_text="Set when it was paused outside its definition."),
                ),
                ("resumed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "armed",
                    models.BooleanField(
                        default=True, help_text="False until a schedule that was only tried is applied."
                    ),
                ),
                ("next_fire_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                (
                    "last_due_at",
                    models.DateTimeField(
                        blank=True, help_text="The latest occurrence dealt with.", null=True
                    ),
                ),
                ("runs_fired", models.PositiveIntegerField(default=0)),
                (
                    "failures",
                    models.PositiveIntegerField(
                        default=0, help_text="Scheduled runs in a row that ended badly."
                    ),
                ),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="schedule",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="schedules.schedule",
            ),
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spec", models.JSONField()),
                ("done", models.BooleanField(default=False)),
                (
                    "lease",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="chunks",
                        to="schedules.lease",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="schedules.run",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["run", "done", "id"], name="chunks_left")],
            },
        ),
        migrations.AddConstraint(
            model_name="schedule",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleted_at", None)),
                fields=("workspace", "key"),
                name="one_schedule_per_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="schedule",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleted_at", None), ("owner", "")),
                fields=("workspace", "name"),
                name="one_schedule_per_name",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["schedule", "created_at"], name="runs_by_schedule"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace", "created_at"], name="runs_by_workspace"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "serial"], name="runs_by_status"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("trigger", "schedule")),
                fields=("schedule", "scheduled_for"),
                name="one_run_per_occurrence",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("workspace", "idempotency_key"),
                name="one_run_per_request",
            ),
        ),
    ]
