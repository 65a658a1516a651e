"""Reads and hashes every file under data/ in a pool of forked workers."""

import hashlib
import multiprocessing
from pathlib import Path


def digest(path):
    return hashlib.sha256(path.read_bytes()).digest()


if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(4) as pool:
        digests = pool.map(digest, sorted(Path("data").iterdir()), chunksize=50)
    print(len(digests), hashlib.sha256(b"".join(digests)).hexdigest())
