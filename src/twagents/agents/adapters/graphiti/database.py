"""The embedded Kuzu database under Graphiti, set up so that its keyword search can be trusted."""

import re
import warnings
from pathlib import Path
from typing import Any

_SEARCHED = {
    "Episodic": ("content", "source", "source_description"),
    "RelatesToNode_": ("name", "fact"),
}
"""The full-text columns of the tables that are searched. Graphiti never changes them in a row."""


def open_driver(file: Path) -> Any:
    import kuzu
    from graphiti_core.driver.kuzu_driver import KuzuDriver
    from graphiti_core.graph_queries import get_fulltext_indices

    class Driver(KuzuDriver):
        async def execute_query(self, cypher_query_: str, **values: Any) -> Any:
            return await super().execute_query(_indexing_once(cypher_query_), **values)

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        driver = Driver()
    driver.client.close()
    driver.db.close()
    # Its own database reserves 8 TB of addresses, and a process has room for only 15 of those.
    is_new = not file.exists()
    driver.db = kuzu.Database(file, max_db_size=2**34, max_num_threads=1)
    driver.client = kuzu.AsyncConnection(driver.db, max_concurrent_queries=1)
    if is_new:
        driver.setup_schema()
        # Every search needs these, and Graphiti builds them for each database but Kuzu.
        with kuzu.Connection(driver.db) as connection:
            for index in get_fulltext_indices(driver.provider):
                connection.execute(index)
    return driver


def _indexing_once(query: str) -> str:
    """Moves the searched columns of a save from its `SET` into its `MERGE`.

    Each `SET` of one leaves a gap in the full-text index. Once 1,000 rows match a search, Kuzu
    then silently drops half of them or more. To build the index anew is no cure: after some 300
    times, Kuzu runs out of buffers.
    """
    for table, columns in _SEARCHED.items():
        if row := re.search(rf"MERGE .*\((\w+):{table} {{uuid: \$uuid", query):
            keys = "".join(f", {column}: ${column}" for column in columns)
            setting = rf"{row[1]}\.({'|'.join(columns)}) = \$\1,"
            return query[: row.end()] + keys + re.sub(setting, "", query[row.end() :])
    return query
