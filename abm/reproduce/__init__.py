"""The figures and claims of both papers, recomputed."""

from abm.reproduce.report import write_report

__all__ = ["write_report"]
