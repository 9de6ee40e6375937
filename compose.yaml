# Sayso with PostgreSQL. Its settings come from .env: see docs/how-to/deployment.md.
name: sayso

services:
  sayso:
    build: .
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
    ports: ["127.0.0.1:${SAYSO_PORT:-8470}:8470"]
    environment:
      SAYSO_DATABASE_URL: postgresql://sayso:${POSTGRES_PASSWORD:?set it in .env}@postgres/sayso
      SAYSO_ASKING_KEY: ${SAYSO_ASKING_KEY:?set it in .env}
      SAYSO_PUBLIC_URL: ${SAYSO_PUBLIC_URL:-http://127.0.0.1:${SAYSO_PORT:-8470}}
      SAYSO_METRICS_TOKEN:
      SAYSO_ENCRYPTION_KEY:
      TELEGRAM_BOT_TOKEN:
      TELEGRAM_OWNER_ID:
      TELEGRAM_HITL_CHAT_ID:
      SLACK_BOT_TOKEN:
      SLACK_APP_TOKEN:
      SLACK_OWNER_ID:
      SLACK_HITL_CHANNEL_ID:
    volumes:
      - data:/var/lib/sayso # holds the encryption key, also on PostgreSQL
      # - ./my-sayso:/etc/sayso:ro # a folder with your config.yaml and brain
    stop_grace_period: 40s # longer than the drain
    init: true # collects the processes that hooks leave behind
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sayso
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that first sets up the database has only a socket file.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sayso]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
