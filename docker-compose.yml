# A cluster on one host. docs/deployment.md shows how to make the three secrets that it needs.
name: everdict

x-everdict: &everdict
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - {path: .env, required: false}
  environment:
    EVERDICT_DATABASE_URL: postgres://everdict:${POSTGRES_PASSWORD:?see docs/deployment.md}@postgres:5432/everdict
    EVERDICT_BROKER_URL: redis://:${REDIS_PASSWORD:?see docs/deployment.md}@redis:6379/0
    EVERDICT_SECRET_KEY: ${EVERDICT_SECRET_KEY:?see docs/deployment.md}
  volumes:
    - home:/var/lib/everdict
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-probe: &probe
  interval: 30s
  timeout: 15s
  start_period: 30s

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: everdict
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, everdict]
      interval: 2s
      retries: 30

  # It holds only hints, so it keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?see docs/deployment.md}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/deployment.md}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 30

  migrate:
    <<: *everdict
    command: [everdict, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *everdict
    command: [everdict, serve, --web-only, --host, 0.0.0.0, --port, "8787"]
    ports:
      - 127.0.0.1:8787:8787
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8787/health')"]

  beat:
    <<: *everdict
    command: [celery, -A, everdict, beat]
    healthcheck:
      <<: *probe
      test: [CMD-SHELL, 'everdict queue --json | grep -q ''"alive": true''']

  worker:
    <<: *everdict
    command: [celery, -A, everdict, worker]
    healthcheck:
      <<: *probe
      test: [CMD-SHELL, 'celery -A everdict inspect ping --timeout 10 -d "celery@$$(hostname)"']

volumes:
  database:
  home:
