"""Keeps dependencies from reporting to their makers."""

import os

SWITCHES = {
    "ANONYMIZED_TELEMETRY": "False",  # Chroma
    "GRAPHITI_TELEMETRY_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}
TRACING_SWITCHES = (
    "LANGSMITH_TRACING",
    "LANGSMITH_TRACING_V2",
    "LANGCHAIN_TRACING",
    "LANGCHAIN_TRACING_V2",
)


def switch_off() -> None:
    """Must run before the dependencies are imported: several read their switch only then."""
    os.environ.update(SWITCHES)


def keep_libraries_from_tracing() -> None:
    """In a worker, each graph and chain would otherwise open a trace of its own."""
    os.environ.update(dict.fromkeys(TRACING_SWITCHES, "false"), LANGCHAIN_HANDLER="")
