"""Benchmarks: their plans, workers, scores, statistics and reports."""
