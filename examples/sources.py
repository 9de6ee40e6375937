"""Ask where to search, unless the person has asked not to be asked.

With a gateway running, start `python examples/sources.py` and answer its card.
"""

from sayso import Client

with Client() as client:
    answer = client.clarify(
        "source_choice", [{"id": "wiki", "label": "Team wiki"}, {"id": "crm", "label": "CRM"}]
    )

print(f"Searching {' and '.join(answer.data['sources'])}.")
