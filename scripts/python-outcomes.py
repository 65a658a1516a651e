"""For other-suites: python-outcomes.py OUTPUT MODULE [TEST] runs a module of CPython's tests.

It writes a line "TEST OUTCOME" for each. CPython's own runner can list outcomes only while it
captures their output, which its tests of sockets do not survive.
"""

import importlib
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

# A network namespace does not confine these families of sockets.
UNCONFINED = ("VSOCK", "QIPCRTR")


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def main(output: str, module: str, only: str = "") -> None:
    # Left unset, every resource is enabled, and the network is one of them.
    vars(importlib.import_module("test.support"))["use_resources"] = []
    loaded = unittest.defaultTestLoader.loadTestsFromName(f"test.{module}")
    tests = [test for test in flatten(loaded) if only in ("", test.id())]
    tests = [
        test for test in tests if not any(family in test.id() for family in UNCONFINED)
    ]
    result = unittest.TextTestRunner().run(unittest.TestSuite(tests))

    outcomes = {test.id(): "pass" for test in tests}
    for outcome, cases in [
        ("skip", result.skipped),
        ("fail", result.failures),
        ("error", result.errors),
    ]:
        for case, _ in cases:
            # A subtest's name goes on after its test's. A fixture's is "setUpClass (SCOPE)".
            name, _, detail = case.id().partition(" ")
            scope = name if name in outcomes else detail.strip("()")
            for test in outcomes:
                if f"{test}.".startswith(f"{scope}."):
                    outcomes[test] = outcome
    Path(output).write_text(
        "".join(f"{test} {outcome}\n" for test, outcome in outcomes.items())
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
