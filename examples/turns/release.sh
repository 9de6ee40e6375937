# A role that asks. Each run is one turn, and no process waits between two of them.
set -eu

case "${SAYSO_ANSWER:-}" in
  eu | us) echo "Rolled out to $SAYSO_ANSWER." ;;
  *) exec sayso ask-user "Which region goes first?" -o eu -o us ;;
esac
