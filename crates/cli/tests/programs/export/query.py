"""query.py SQL...: prints DuckDB's rows for each query. Tables here go by their files' stems."""

import json
import pathlib
import sys

import duckdb

for path in pathlib.Path().glob("*.parquet"):
    duckdb.sql(f"CREATE VIEW {path.stem} AS FROM '{path}'")
json.dump([duckdb.sql(query).fetchall() for query in sys.argv[1:]], sys.stdout)
