"""How the report's time, memory and size grow with the number of episodes.

    python benchmarks/report_size.py [EPISODES ...]

The traces are made up: five agents on three probes and a free game. Each size is measured in a
process of its own, which rebuilds episodes.csv, loads the run and writes the report.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

AGENTS = ["baseline", "recent", "langmem", "retrieval", "oracle_memory"]
MOST_MEGABYTES = 25


def make_run(run: Path, episodes: int) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from analysis.synthetic import varied, write_run

    write_run(run, varied(AGENTS, episodes // len(AGENTS)))


def measure(run: Path) -> tuple[float, float, float]:
    """Seconds of processor time, and megabytes of peak memory and of report."""
    from twagents.analysis import write_episodes, write_report

    start = time.process_time()
    report = write_report(write_episodes(run))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes = peak if sys.platform == "darwin" else peak * 1024
    return time.process_time() - start, peak_bytes / 1e6, report.stat().st_size / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description="Measures the report on made-up runs.")
    parser.add_argument("episodes", type=int, nargs="*", default=[1_000, 10_000])
    print("episodes  CPU seconds  peak MB  report MB")
    largest = 0.0
    for episodes in parser.parse_args().episodes:
        with (
            tempfile.TemporaryDirectory() as folder,
            multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh,
        ):
            fresh.apply(make_run, (Path(folder), episodes))
            seconds, memory, size = fresh.apply(measure, (Path(folder),))
        print(f"{episodes:8,}  {seconds:11.1f}  {memory:7.0f}  {size:9.1f}")
        largest = max(largest, size)
    return int(largest >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
