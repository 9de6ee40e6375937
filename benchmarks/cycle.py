"""`python -m benchmarks.cycle` is short for `python -m benchmarks floor confirm`."""

import sys

from benchmarks.command import main

if __name__ == "__main__":
    sys.exit(main(["floor", "confirm", *sys.argv[1:]]))
