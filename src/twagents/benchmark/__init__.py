"""The benchmarks, each as one object, and the scores that agents get on them."""

from twagents.benchmark.definition import BENCHMARKS, HOUSE_1, MEAN_OVER, Benchmark

__all__ = ["BENCHMARKS", "HOUSE_1", "MEAN_OVER", "Benchmark"]
