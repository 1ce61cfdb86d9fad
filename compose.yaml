# docs/deploying.md explains this file. Settings and secrets go in .env, beside it.
name: sidecar-oracle

x-sidecar: &sidecar
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    SIDECAR_DATABASE_URL: postgresql://sidecar:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/sidecar
    SIDECAR_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    SIDECAR_SECRET_KEY: ${SIDECAR_SECRET_KEY:?set it in .env}
    # Without one, a key would be printed into the container's log.
    SIDECAR_API_KEY: ${SIDECAR_API_KEY:?set it in .env}
    SIDECAR_PUBLIC_URL: ${SIDECAR_PUBLIC_URL:?set it in .env}
  volumes:
    # Downloaded models. Calls and recordings are in Postgres.
    - sidecar:/var/lib/sidecar
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  stop_grace_period: 40s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits:
    nofile: 65536
  logging: &logging
    driver: local

services:
  migrate:
    <<: *sidecar
    command: [migrate]
    restart: "no"
    # The image's check is the API's. Workers and the scheduler show in `sidecar doctor` and in the metrics.
    healthcheck: &unchecked
      disable: true
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *sidecar
    command: [api, --host, 0.0.0.0, --port, "8700"]
    # It speaks plain HTTP, so only a reverse proxy on this machine should reach it.
    ports: ["${API_ADDRESS:-127.0.0.1:8700}:8700"]

  worker:
    <<: *sidecar
    command: [worker, --no-scheduler]
    healthcheck: *unchecked

  scheduler:
    <<: *sidecar
    command: [scheduler]
    healthcheck: *unchecked

  postgres:
    image: postgres:17
    command:
      - postgres
      - --max_connections=200
      # An error's text, detail and statement can all quote a row.
      - --log_min_messages=log
      - --log_error_verbosity=terse
      - --log_min_error_statement=panic
    restart: unless-stopped
    environment:
      POSTGRES_USER: sidecar
      POSTGRES_DB: sidecar
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256m
    stop_grace_period: 60s
    logging: *logging
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sidecar]
      interval: 2s
      retries: 60

  redis:
    image: redis:8
    # It holds only wake-ups, so it saves nothing.
    command: [redis-server, --save, "", --appendonly, "no", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    logging: *logging
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

volumes:
  postgres:
  sidecar:
