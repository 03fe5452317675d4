"""The clock: turns due schedules into runs, and sees that every waiting run is offered to a worker."""
