"""The benchmarks, each as one object, and the scores that agents get on them."""

from twagents.benchmark.definition import (
    BENCHMARKS,
    ERRANDS_1,
    HOUSE_1,
    HOUSE_2,
    MEAN_OVER,
    Benchmark,
)

__all__ = ["BENCHMARKS", "ERRANDS_1", "HOUSE_1", "HOUSE_2", "MEAN_OVER", "Benchmark"]
