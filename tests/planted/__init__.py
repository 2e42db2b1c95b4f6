"""Kernels with a planted loss of accuracy, each with its cure."""

from . import dots, functions, sums, unseen
from .common import CASES, wide

__all__ = ["CASES", "dots", "functions", "sums", "unseen", "wide"]
