"""Fuzzes for longer than the tests do.

    python -m tests.fuzz [TARGET...] [--seconds 10] [--first 0]

A case depends only on its target and seed, so `--first SEED --seconds 0` runs that one again.
"""

import argparse
import faulthandler
import itertools
import logging
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from statecast.errors import StatecastError
from tests.fuzz.targets import TARGETS

PATIENCE = 10  # Seconds of processor time, for one case.


def give_up(*_):
    raise KeyboardInterrupt("the case hangs")  # Nothing in the product catches it.


def fuzz(name, seeds, seconds, folder):
    """Counts the cases by outcome, and prints the first of each kind of fault."""
    outcomes, seen, started = Counter(), set(), time.process_time()
    for seed in seeds:
        (folder / "seed").write_text(f"{name} {seed}")  # For a crash that Python does not outlive.
        signal.setitimer(signal.ITIMER_PROF, PATIENCE)
        try:
            TARGETS[name](random.Random(seed), folder)
            outcomes["used"] += 1
        except StatecastError:
            outcomes["refused"] += 1
        except (Exception, KeyboardInterrupt) as error:
            if isinstance(error, KeyboardInterrupt) and not error.args:
                raise
            outcomes["faults"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            ours = [each for each in frames if "site-packages" not in each.filename] or frames
            if (place := (type(error), ours[-1].filename, ours[-1].lineno)) not in seen:
                seen.add(place)
                print(f"{name} {seed}: {error!r:.200}", *traceback.format_list(ours[-2:]), sep="\n")
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() - started >= seconds:
            break
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=10, help="of processor time, for each")
    parser.add_argument("--first", type=int, default=0, help="seed")
    arguments, faults = parser.parse_args(), 0
    faulthandler.enable()
    logging.disable(logging.WARNING)
    signal.signal(signal.SIGPROF, give_up)
    with tempfile.TemporaryDirectory(prefix="statecast-fuzz-") as folder:
        print(f"after a crash, the case is named in {folder}/seed", flush=True)
        for name in arguments.targets or TARGETS:
            outcomes = fuzz(name, itertools.count(arguments.first), arguments.seconds, Path(folder))
            print(f"{name}: {dict(outcomes)}", flush=True)
            faults += outcomes["faults"]
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
