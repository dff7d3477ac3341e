"""The benchmarks, each as one object, and the scores that agents get on them."""

from twagents.benchmark.definition import HOUSE_1, MEAN_OVER, Benchmark

__all__ = ["HOUSE_1", "MEAN_OVER", "Benchmark"]
