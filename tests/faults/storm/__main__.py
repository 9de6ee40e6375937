"""The long form of the fault test. It prints its figures as a table, and fails on any loss."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import uvloop

from tests.faults.storm.plan import Fault, Plan
from tests.faults.storm.report import table
from tests.faults.storm.run import run_storm
from tests.faults.storm.sabotage import SABOTAGES
from tests.support.postgres import Postgres

_DATABASES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}
_REQUESTS_BETWEEN_NOTES = 500


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.faults.storm", description=__doc__)
    add = parser.add_argument
    add("--database", choices=_DATABASES, help="only this one (default: each in turn)")
    add("--seed", type=int, default=1, help="for the requests and the faults (default: 1)")
    add("--requests", type=positive, default=10_000, help="at least (default: 10000)")
    add("--kills", type=positive, default=200, help="at least (default: 200)")
    add("--outages", type=positive, default=10, help="of each kind (default: 10)")
    add("--replicas", type=positive, default=3, help="on PostgreSQL (default: 3)")
    add("--sabotage", choices=SABOTAGES, help="break the gateway on SQLite, to see it caught")
    args = parser.parse_args()
    if args.sabotage and args.database != "sqlite":
        parser.error("--sabotage needs --database sqlite")
    return args


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def run_on(database, args, folder):
    postgres = Postgres() if database == "postgres" else None
    sizes = {"requests": args.requests, "kills": args.kills, "outages": args.outages}
    replicas = args.replicas if postgres else 1
    plan = Plan(args.seed, **sizes, replicas=replicas, sabotage=args.sabotage)
    noted = 0

    def note_progress(storm):
        nonlocal noted
        if len(storm.stories) >= noted + _REQUESTS_BETWEEN_NOTES:
            noted += _REQUESTS_BETWEEN_NOTES
            print(f"{database}: {noted} requests, {storm.tally[Fault.KILL]} kills", file=sys.stderr)

    if postgres:
        postgres.start()
    try:
        return uvloop.run(run_storm(plan, folder / database, postgres, note_progress))
    finally:
        if postgres:
            postgres.remove()


def main():
    args = parse_arguments()
    folder = Path(tempfile.mkdtemp(prefix="sayso-faults-"))
    print(f"Logs are in {folder}, which is kept if the run fails.", file=sys.stderr)
    reports, failed = {}, False
    for database in [args.database] if args.database else _DATABASES:
        report = reports[_DATABASES[database]] = run_on(database, args, folder)
        print(f"\n{table(reports)}\n", flush=True)
        for failure in report.failures():
            print(f"{database}: {failure}", file=sys.stderr)
            failed = True
    if not failed:
        shutil.rmtree(folder)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
