"""The command line that the seeded simulations share."""

import argparse


def simulation_parser(description: str | None, runs: int, seed: int = 0) -> argparse.ArgumentParser:
    """Make a parser that takes --runs and --seed, with these defaults."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=runs, help="how many surveys to simulate")
    parser.add_argument("--seed", type=int, default=seed)
    return parser
