"""Print the table of logs in docs/faults.md: python -m benchmarks.locate_flaws."""

from benchmarks.fault_study.command import run_command
from benchmarks.locate_flaws.rows import ROWS
from benchmarks.locate_flaws.study import run_locate, summarize_row

if __name__ == "__main__":
    run_command(__doc__, ROWS, run_locate, summarize_row)
