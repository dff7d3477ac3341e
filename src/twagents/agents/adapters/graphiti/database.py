"""The embedded Kuzu database under Graphiti, set up so that its keyword search can be trusted."""

import re
import warnings
from pathlib import Path
from typing import Any

from twagents.memory.words import words_of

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
            query, values = _with_words(cypher_query_, values)
            return await super().execute_query(query, **values)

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
            for table in _SEARCHED:
                connection.execute(f"ALTER TABLE {table} ADD words STRING")
            for index in get_fulltext_indices(driver.provider):
                if any(f"'{table}'" in index for table in _SEARCHED):
                    index = re.sub(r"\[.*\]", "['words']", index)
                connection.execute(index)
    return driver


def _with_words(query: str, values: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Makes a save fill the column `words`, which is indexed, and a search ask for words.

    Kuzu splits a text only at spaces and ASCII punctuation, and reads `?` and `*` in a query as
    wildcards. So it would miss a word next to a line break, a dash or a curly quotation mark.

    The column is written in the `MERGE`, as each `SET` leaves a gap in the full-text index. Once
    1,000 rows match a search, Kuzu then silently drops half of them or more. To build the index
    anew is no cure: after some 300 times, Kuzu runs out of buffers.
    """
    if "QUERY_FTS_INDEX" in query:
        return query, values | {"query": _spaced(values["query"])}
    for table, columns in _SEARCHED.items():
        if row := re.search(rf"MERGE .*\(\w+:{table} {{uuid: \$uuid", query):
            words = _spaced(" ".join(values[column] for column in columns))
            return query.replace(row[0], f"{row[0]}, words: $words"), values | {"words": words}
    return query, values


def _spaced(text: str) -> str:
    return " ".join(words_of(text))
