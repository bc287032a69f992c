"""`statecast doctor`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer


def doctor(
    look: Annotated[
        Path | None, typer.Option(metavar="X.look", help="Try this look's light network.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List what this machine has, check and time each back end, and say how to get the rest."""
    from statecast.doctor import installed, projecting
    from statecast.doctor.findings import examined
    from statecast_neural import doctor as neural

    checks = projecting.checks() | neural.checks(look) | installed.checks()
    width, findings = max(map(len, checks)), {}
    for name, check in checks.items():
        found = findings[name] = examined(check)
        if not as_json:
            time = "" if found.ms is None else f"{found.ms:.1f} ms"
            print(f"{name:{width}}  {found.status:7}  {time:>9}  {found.detail}", flush=True)
            if found.advice:
                print(f"{'':{width + 22}}to get it: {found.advice}")
    ok = all(found.status != "failed" for found in findings.values())
    if as_json:
        print(json.dumps({"ok": ok, "checks": {n: asdict(f) for n, f in findings.items()}}))
    raise typer.Exit(0 if ok else 1)
