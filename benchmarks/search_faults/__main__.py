"""Print the table of searches in docs/faults.md: python -m benchmarks.search_faults."""

from benchmarks.fault_study.command import run_command
from benchmarks.search_faults.rows import ROWS
from benchmarks.search_faults.study import run_search, summarize_row

if __name__ == "__main__":
    run_command(__doc__, ROWS, run_search, summarize_row)
