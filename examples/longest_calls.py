"""An analysis of events: the longest single calls, with who made them, when and where.

nonius run --trace -- COMMAND
nonius report --analysis 'longest:mpi,posix=python3 longest_calls.py'
"""

import heapq
import json
import sys
from typing import Any, NamedTuple

KEPT = 3


class Call(NamedTuple):
    duration_ns: int
    after_ns: int
    name: str
    who: str
    site: str


def main() -> None:
    events = 0
    longest: list[Call] = []
    start_ns: dict[str, int] = {}
    sites: dict[str, Any] = {}
    for text in sys.stdin.buffer:
        line = json.loads(text)
        if line["type"] == "open":
            start_ns[line["stream"]] = line["start_ns"]
        elif line["type"] == "sites":
            sites = line["sites"]
        elif line["type"] == "pack":
            events += len(line["events"])
            longest = heapq.nlargest(
                KEPT, longest + calls(line, start_ns[line["stream"]])
            )
    print(
        json.dumps(
            {"events": events, "longest": [shown(call, sites) for call in longest]}
        )
    )


def calls(pack: dict[str, Any], start_ns: int) -> list[Call]:
    who = f"pid {pack['pid']}" if pack["rank"] is None else f"rank {pack['rank']}"
    found = []
    for event in pack["events"]:
        subject = pack["subjects"][event["subject"]]
        if subject["type"] in ("mpi", "posix"):
            times = event["duration_ns"], event["time_ns"] - start_ns
            found.append(Call(*times, subject["name"], who, subject["site"] or ""))
    return found


def shown(call: Call, sites: dict[str, Any]) -> dict[str, Any]:
    site = sites.get(call.site, {})
    row = call._asdict() | {"file": site.get("file"), "line": site.get("line")}
    del row["site"]
    return row


if __name__ == "__main__":
    main()
