"""`statecast train joint`"""


def joint() -> None:
    raise SystemExit("not built")
