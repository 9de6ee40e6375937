#!/bin/sh
# Asks where to deploy, then asks for approval of the exact command.
# With a gateway running, start `sh examples/deploy.sh` and answer its two cards.
set -eu # Anything but an answer, or an approval, ends the script.

region=$(sayso ask "Which region?" -o eu-west -o us-east --no-allow-reply --expires 1h)
sayso confirm "Deploy v2?" --operation "deploy v2 --region $region" --expires 1h
echo "Deploying v2 to $region."
