"""The whole report on two cores, against C++ on one core for Figure 4's meetings alone."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.harness import Row, best_time, cpp_nanoseconds

MEETINGS = 3 * 50 * 2e7  # three learning rates, 50 runs of each


def report_seconds(*options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "abm", "reproduce", "--out", folder, "--jobs", "2"]
        return best_time(lambda: subprocess.check_output([*command, *options]), repeats=1)


def rows() -> Iterator[Row]:
    cpp = MEETINGS * cpp_nanoseconds("silence", 200, 100_000) / 1e9
    baseline = "C++, 3e9 meetings"
    report_seconds("--quick")  # so that numba has compiled everything
    yield Row("abm reproduce --quick", report_seconds("--quick"), "s", baseline, cpp, 3)
    yield Row("abm reproduce", report_seconds(), "s", baseline, cpp, 1)
