FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 EVERDICT_HOME=/var/lib/everdict
RUN --mount=target=/source pip install --no-cache-dir /source \
    && useradd --uid 10001 --create-home --home-dir /var/lib/everdict everdict

USER everdict
WORKDIR /var/lib/everdict
EXPOSE 8787
CMD ["everdict", "serve", "--host", "0.0.0.0"]
