"""Writes three files, then more to the smallest, and ends. Each step waits for a file to appear."""

import os
import time


def append(name, kib):
    with open(name, "ab", buffering=0) as file:
        file.write(bytes(kib * 1024))


def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.05)


for name, kib in ("kept.a", 3), ("kept.b", 2), ("kept.c", 1):
    append(name, kib)
wait_for("more")
append("kept.c", 99)
wait_for("end")
raise SystemExit(3)
