# Sayso's settings. This file works as it stands: with no token set, the bots are off and you
# answer in the web inbox. `sayso check` reports mistakes, and docs/reference/configuration.md has
# every key.
#
# ${NAME} and ${NAME:-default} come from the environment, then from a .env beside this file.
# Keep tokens there. Relative paths are relative to this file.

server:
  host: 127.0.0.1
  port: ${SAYSO_PORT:-8470}
  publicUrl: ${SAYSO_PUBLIC_URL:-} # where people and chat platforms reach this server
  metricsToken: ${SAYSO_METRICS_TOKEN:-} # for a Prometheus on another machine to read /metrics

dataDir: .sayso # whoever can read this folder is in effect an owner
database: ${SAYSO_DATABASE_URL:-} # empty: SQLite in dataDir; or postgresql://...
brain: brain # roles, hooks and wording; reloaded when it changes
timezone: UTC

# Owners approve, unless `rules` name others. `sayso init` pairs the first with a bot, and /id to a
# bot shows anyone's id.
people:
  - name: owner
    owner: true
    telegram: ${TELEGRAM_OWNER_ID:-}
    slack: ${SLACK_OWNER_ID:-}

# A bot with an empty token is off. With no hitlChat, cards go to the first owner's DM.
bots:
  - name: tg
    platform: telegram
    token: ${TELEGRAM_BOT_TOKEN:-}
    hitlChat: ${TELEGRAM_HITL_CHAT_ID:-}
    mode: polling # or webhook, which needs publicUrl
    apiUrl: ${TELEGRAM_API_URL:-} # empty: Telegram's own

  - name: sl
    platform: slack
    token: ${SLACK_BOT_TOKEN:-}
    appToken: ${SLACK_APP_TOKEN:-} # for socket mode
    signingSecret: ${SLACK_SIGNING_SECRET:-} # for http mode
    hitlChat: ${SLACK_HITL_CHANNEL_ID:-}
    mode: socket # or http
    apiUrl: ${SLACK_API_URL:-} # empty: Slack's own

# Names for chats, for requests and hooks to use.
# chats:
#   ops: "sl:C01OPS"

# With no keys, the server makes an asking key that your own `sayso` command finds by itself.
# A key either asks or decides as a person, never both.
# keys:
#   - {name: ci, token: "${CI_KEY}"}
#   - {name: owner-cli, token: "${OWNER_KEY}", person: owner}

# The only URLs that callbacks and hooks may call. Calls are signed per Standard Webhooks.
# webhooks:
#   crm: {url: "https://crm.example/hook", secret: "${CRM_SECRET}"}

# What runs an agent whose role has no `run` or `webhook`.
# defaultRun: [claude, -p]

# Delete closed requests after this long. By default they are kept.
# retentionDays: 90

# How long the asker can fetch a secret that a person gave.
# secretTtlHours: 24
