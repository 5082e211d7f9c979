"""Plants one-line faults in the code that decides a number, a bill or what is sent, and counts those that tests catch.

    python -m benchmarks.mutation --sample 40          # a seeded sample from every area
    python -m benchmarks.mutation bills                # every mutant of one area
    python -m benchmarks.mutation judging/costs.py     # of one module
    python -m benchmarks.mutation MUTANT...            # those that an earlier run missed, by their printed names

mutmut does the work, in a temporary copy of the project. It changes the bodies of functions and methods, so constants
and properties are not covered. Strings are left alone, since most are the wording of messages. The score is a lower
bound: a mutant that changes no behaviour cannot be caught, and a timeout does not count, as a busy machine causes some.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("census", "judging", "joins", "reports", "frozen")


class Area(NamedTuple):
    """Patterns, with spaces between them."""

    modules: str
    tests: str
    """Under tests/. Each mutant meets only those of them that call its function, the quickest first."""


AREAS = {
    "bills": Area(
        "judging/costs.py judging/batches.py judging/asking.py judging/judges/http.py "
        "judging/scheduler.py judging/sending.py",
        "judging/test_costs.py judging/test_scheduler.py judging/test_bound.py judging/test_bills.py "
        "judging/test_requests.py judging/test_asking.py judging/test_catalogue_questions.py",
    ),
    "requests": Area(
        "judging/blind.py judging/secrets.py judging/questions.py judging/judges/*_api.py judging/judges/claude_*.py",
        "judging/test_requests.py judging/test_blindness.py judging/test_catalogue_questions.py "
        "judging/test_registry.py judging/test_asking.py",
    ),
    "verdicts": Area(
        "judging/replies.py judging/batches.py judging/journal.py judging/audit.py",
        "judging/test_scheduler.py judging/test_small_models.py judging/test_catalogue_questions.py "
        "judging/test_asking.py",
    ),
    "privacy": Area(
        "census/population/privacy.py census/population/relatives.py joins/sessions/sensitive.py",
        "census/test_privacy.py judging/test_blindness.py census/test_population.py joins/test_sessions.py",
    ),
    "population": Area(
        "census/population/union.py census/population/rows.py census/population/items.py frozen/firings.py",
        "census/test_population.py census/test_questions.py census/test_export.py joins/test_outcomes.py "
        "census/test_catalogue.py census/test_privacy.py census/test_labels.py",
    ),
    "sample": Area("judging/shuffle.py frozen/draws.py", "census/test_draws.py judging/test_blindness.py"),
    "outcomes": Area(
        "joins/outcomes/*.py joins/clients/prompts.py joins/paths.py",
        "joins/test_*.py joins/catalogue/test_turns.py census/test_catalogue.py census/test_population.py",
    ),
    "shell": Area(
        "joins/shell/reads.py joins/shell/programs.py joins/shell/bash.py",
        "joins/shell joins/test_outcomes.py joins/test_routes.py",
    ),
    "catalogue": Area(
        "joins/catalogue/*.py census/population/catalogue*.py reports/estimates/reminders.py",
        "joins/catalogue census/test_catalogue.py",
    ),
    "rules": Area(
        "joins/rules/*.py census/population/rules.py reports/estimates/reminders.py",
        "joins/rules census/test_written_rules.py reports/test_rules.py",
    ),
    "formulas": Area("reports/stats/*.py", "reports/stats"),
    "estimates": Area(
        "reports/measures.py reports/estimates/tables.py reports/estimates/estimator.py "
        "reports/estimates/judge_checks.py reports/estimates/funnel.py reports/estimates/claims.py",
        "reports/estimates reports/test_report.py census/test_labels.py census/test_questions.py",
    ),
    "verifying": Area(
        "census/verifying/*.py frozen/older.py",
        "census/test_verify.py census/test_formats.py census/test_bundle.py",
    ),
    "groups": Area(
        "reports/estimates/compute.py reports/estimates/pooling.py census/population/groups.py",
        "census/test_breakdowns.py census/test_pool.py",
    ),
}

_CAUGHT = "killed"
_PLANT = "from mutmut.__main__ import copy_src_dir, create_mutants; copy_src_dir(); create_mutants(1)"


def matching(patterns: str, under: str = "") -> list[str]:
    paths = []
    for pattern in patterns.split():
        if not (found := sorted((ROOT / under).glob(pattern))):
            raise SystemExit(f"No file matches {Path(under, pattern)}. Mend AREAS in benchmarks/mutation.py.")
        paths += [path.relative_to(ROOT).as_posix() for path in found if path.name != "__init__.py"]
    return paths


def module_of(mutant: str) -> str:
    return mutant.rpartition(".")[0].replace(".", "/") + ".py"


def copy_project(folder: Path, modules: list[str], tests: list[str]) -> None:
    for name in (*PACKAGES, "tests"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    settings = {
        "source_paths": PACKAGES,
        "only_mutate": modules,
        "pytest_add_cli_args_test_selection": tests,
        "disable_mutation_types": ("string.wrap", "string.lower", "string.upper"),
        # A process that has run tests holds threads, and cannot be forked safely.
        "process_isolation": ("forkserver",),
        "forkserver_warmup": ("import",),
        "preload_modules": ("anthropic", "hypothesis", "pytest", "census.study", "reports.estimates.compute"),
        # This plugin collects garbage at the end of each run, which takes longer than most mutants' tests.
        "pytest_add_cli_args": ("-pno:unraisableexception",),
        "timeout_multiplier": ("3",),
        "timeout_constant": ("20",),
        "use_git_change_detection": ("false",),
    }
    lines = (f"{key} = " + "\n    ".join(values) for key, values in settings.items())
    (folder / "setup.cfg").write_text("\n".join(("[mutmut]", *lines, "")), encoding="utf-8")


def python(folder: Path, *arguments: str) -> str:
    # A mutated module holds a copy of a function for each mutant, so it is slow to compile. Cache it.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise SystemExit(f"mutmut failed. Do the tests pass as they are?\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def statuses(folder: Path) -> dict[str, str]:
    lines = python(folder, "-m", "mutmut", "results", "--all=true").splitlines()
    return dict(line.strip().split(": ") for line in lines if "__mutmut_" in line)


def run_area(name: str, modules: list[str], named: list[str], options: argparse.Namespace) -> Counter[str]:
    """Prints each mutant that was not caught, and the area's score. Returns the number of each status."""
    with tempfile.TemporaryDirectory(prefix="mutation-") as scratch:
        folder = Path(scratch)
        copy_project(folder, modules, matching(AREAS[name].tests, "tests"))
        python(folder, "-c", _PLANT)
        # In the order of their hashes, so that a larger sample holds a smaller one.
        every = sorted(statuses(folder), key=lambda mutant: sha256(f"{options.seed}:{mutant}".encode()).digest())
        if unknown := set(named).difference(every):
            raise SystemExit(f"There is no such mutant: {' '.join(sorted(unknown))}")
        if chosen := named or every[: options.sample]:
            python(folder, "-m", "mutmut", "run", f"--max-children={options.jobs}", *chosen)
        ended = statuses(folder)
        for mutant in sorted(mutant for mutant in chosen if ended[mutant] != _CAUGHT):
            shown = python(folder, "-m", "mutmut", "show", mutant).splitlines()
            print(*(line for line in shown if re.match(r"# |-(?!--)|\+(?!\+\+)", line)), sep="\n")
    counts = Counter(ended[mutant] for mutant in chosen)
    print(f"{name}, which has {len(every):,} mutants in the chosen modules: {score(counts)}\n", flush=True)
    return counts


def score(counts: Counter[str]) -> str:
    caught, tried = counts[_CAUGHT], counts.total()
    statuses = ", ".join(f"{number:,} {status}" for status, number in counts.most_common())
    return f"{caught:,} of {tried:,} caught ({caught / (tried or 1):.0%}): {statuses}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", help=f"modules, mutants or areas: {', '.join(AREAS)} (default: all)")
    parser.add_argument("--sample", type=int, metavar="N", help="try this many mutants of each area (default: all)")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()
    targets = options.targets or list(AREAS)
    mutants = [target for target in targets if "__mutmut_" in target]
    if mutants and mutants != targets:
        parser.error("give either mutants, or areas and modules")
    if options.sample is not None and options.sample < 1:
        parser.error("--sample must be 1 or more")
    wanted = {*map(module_of, mutants)} or {*targets}
    listed = {name: matching(area.modules) for name, area in AREAS.items()}
    if unknown := wanted.difference(AREAS, *listed.values()):
        parser.error(f"in no area: {' '.join(sorted(unknown))}")
    total = Counter[str]()
    for name, modules in listed.items():
        if chosen := [module for module in modules if name in wanted or module in wanted]:
            total += run_area(name, chosen, [mutant for mutant in mutants if module_of(mutant) in chosen], options)
    print(f"In all: {score(total)}")


if __name__ == "__main__":
    main()
