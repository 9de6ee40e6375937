name: Sayso approval
description: Hold a job until people approve it through a Sayso gateway, and output the receipt.

inputs:
  url:
    description: The gateway's URL.
    required: true
  token:
    description: The token of an asking key. Keep it in a secret.
    required: true
  title:
    description: What to approve, in a line.
    required: true
  message:
    description: Text under the title.
  operation:
    description: The exact text to approve. By default it names the job, repository and commit.
  commit:
    description: The full hash of the commit to approve, if it is not that of the run.
  attach:
    description: Files to show with the card, one to a line.
  links:
    description: More links, one to a line, as URL or TITLE=URL.
  tags:
    description: Tags for rules and hooks, separated by commas or lines.
  route:
    description: The name of one of the gateway's routes.
  risk:
    description: One of safe, moderate, dangerous and restricted.
  approvals-needed:
    description: How many different people must approve.
  not-by:
    description: More people who may not approve, as names or aliases, separated by commas or lines.
  allow-authors:
    description: Whether those who wrote the change or started the run may approve it.
    default: "false"
  expires:
    description: How long to wait, such as 30m or 2h.
    default: 1h
  audience:
    description: The service that will verify the receipt.
  mask-receipt:
    description: Whether to hide the receipt in logs. GitHub passes no hidden value to another job.
    default: "true"

outputs:
  receipt:
    description: The signed receipt. It is empty unless the job may go on.
    value: ${{ steps.ask.outputs.receipt }}
  request-id:
    description: The request's id.
    value: ${{ steps.ask.outputs.request-id }}
  verdict:
    description: How the request ended, such as approved, denied or expired.
    value: ${{ steps.ask.outputs.verdict }}
  note:
    description: What the people who decided wrote, if anything.
    value: ${{ steps.ask.outputs.note }}

# Each Python runs with -I, so that it imports nothing from the job's workspace.
runs:
  using: composite
  steps:
    - id: install
      name: Install the client
      shell: bash
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/sayso.XXXXXX")
        python3 -I -m venv "$venv"
        "$venv/bin/python" -I -m pip install --quiet --no-compile --disable-pip-version-check \
          "$GITHUB_ACTION_PATH/client"
        echo "python=$venv/bin/python" >> "$GITHUB_OUTPUT"

    - id: ask
      name: Wait for approval
      shell: bash
      env:
        SAYSO_PYTHON: ${{ steps.install.outputs.python }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_TITLE: ${{ inputs.title }}
        INPUT_MESSAGE: ${{ inputs.message }}
        INPUT_OPERATION: ${{ inputs.operation }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_ATTACH: ${{ inputs.attach }}
        INPUT_LINKS: ${{ inputs.links }}
        INPUT_TAGS: ${{ inputs.tags }}
        INPUT_ROUTE: ${{ inputs.route }}
        INPUT_RISK: ${{ inputs.risk }}
        INPUT_APPROVALS_NEEDED: ${{ inputs.approvals-needed }}
        INPUT_NOT_BY: ${{ inputs.not-by }}
        INPUT_ALLOW_AUTHORS: ${{ inputs.allow-authors }}
        INPUT_EXPIRES: ${{ inputs.expires }}
        INPUT_AUDIENCE: ${{ inputs.audience }}
        INPUT_MASK_RECEIPT: ${{ inputs.mask-receipt }}
      # A cancelled job's signals go only to the step's first process, hence the exec.
      run: exec "$SAYSO_PYTHON" -I -m sayso.github_action ask

    # For when the last step was killed, or could not reach the gateway in the seconds that it had.
    - id: withdraw
      name: Withdraw the card
      if: always() && steps.ask.outputs.request-id && !steps.ask.outputs.verdict
      shell: bash
      env:
        SAYSO_PYTHON: ${{ steps.install.outputs.python }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_TOKEN: ${{ inputs.token }}
        REQUEST_ID: ${{ steps.ask.outputs.request-id }}
      run: exec "$SAYSO_PYTHON" -I -m sayso.github_action withdraw
