"""`statecast train motion`"""


def motion() -> None:
    raise SystemExit("not built")
