"""How often the product's intervals hold the truth, and how often it claims an effect that is not there.

python -m benchmarks.coverage [ROWS.csv] [--only NAME]... [--effort 0.1]
"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.coverage import corrections, experiments, intervals, looks, plans, real_judges


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="?", type=Path, help="real verdicts: columns query, person and one a judge")
    parser.add_argument("--effort", type=float, default=1.0, help="the share of the usual number of studies")
    tables = {
        "intervals": intervals.table,
        "corrections": corrections.table,
        "ratio": corrections.ratio_table,
        "experiments": experiments.table,
        "looks": looks.table,
        "plans": plans.table,
    }
    parser.add_argument("--only", action="append", choices=["real", *tables], help="one table; repeatable")
    given = parser.parse_args()
    if given.rows:
        try:
            tables = {"real": partial(real_judges.table, real_judges.read(given.rows)), **tables}
        except (OSError, ValueError) as error:
            parser.error(f"{given.rows}: {error}")
    elif "real" in (given.only or ()):
        parser.error("the table on real judges needs ROWS.csv")
    for name, table in tables.items():
        if name in (given.only or tables):
            print(f"\n## {name}\n")
            for line in table(given.effort):
                print(line, flush=True)


if __name__ == "__main__":
    main()
