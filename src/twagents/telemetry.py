"""Keeps dependencies from reporting to their makers."""

import os

_SWITCHES = {
    "ANONYMIZED_TELEMETRY": "False",  # Chroma
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}


def switch_off() -> None:
    """Must run before the dependencies are imported: several read their switch only then."""
    os.environ.update(_SWITCHES)
