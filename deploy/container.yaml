# The image's /etc/sayso/config.yaml: one owner, one asking key, and a bot for each token that is
# set. For more, mount your own folder at /etc/sayso. docs/reference/configuration.md has every key.

server:
  host: ${SAYSO_HOST:-0.0.0.0}
  port: ${SAYSO_PORT:-8470}
  publicUrl: ${SAYSO_PUBLIC_URL:-}
  metricsToken: ${SAYSO_METRICS_TOKEN:-}

dataDir: ${HOME}/data # on the volume
database: ${SAYSO_DATABASE_URL:-}
brain: brain

people:
  - name: owner
    owner: true
    telegram: ${TELEGRAM_OWNER_ID:-}
    slack: ${SLACK_OWNER_ID:-}

bots:
  - name: tg
    platform: telegram
    token: ${TELEGRAM_BOT_TOKEN:-}
    hitlChat: ${TELEGRAM_HITL_CHAT_ID:-}

  - name: sl
    platform: slack
    token: ${SLACK_BOT_TOKEN:-}
    appToken: ${SLACK_APP_TOKEN:-}
    hitlChat: ${SLACK_HITL_CHANNEL_ID:-}

# Askers are outside the container, so they could not find a key that the server made.
keys:
  - {name: asker, token: "${SAYSO_ASKING_KEY}"}
