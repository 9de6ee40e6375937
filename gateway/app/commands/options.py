"""The option that every server command takes."""

import argparse
from pathlib import Path


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="the config file (default: $SAYSO_CONFIG, else ./config.yaml)",
    )
