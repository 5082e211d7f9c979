import sys
from pathlib import Path

import pytest

from benchmarks.coverage.__main__ import main

MANUAL = Path(__file__).parents[2] / "docs/reference/statistics.md"


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["coverage", *map(str, arguments)])
    main()


def test_every_row_that_the_command_prints_is_in_the_manual(tmp_path, monkeypatch, capsys):
    rows = "".join(f"q{at % 7},{at % 2},{int(at % 3 > 0)}\r\n" for at in range(60))
    (tmp_path / "rows.csv").write_text(f"query, person ,judge\r\n{rows}\r\n", encoding="utf-8-sig", newline="")
    run(monkeypatch, tmp_path / "rows.csv", "--effort", 0)
    titles = {line.split("|")[1] for line in capsys.readouterr().out.splitlines() if line.startswith("| ")}
    manual = MANUAL.read_text(encoding="utf-8")
    assert {" Opened, of relevant ", " Four arms "} < titles
    assert [title for title in titles if f"\n|{title}|" not in manual] == []


@pytest.mark.parametrize(
    ("text", "message"), [("", "needs the columns"), ("query,person,judge\nq,1,maybe\n", "the column 'judge'")]
)
def test_a_file_that_holds_no_verdicts_is_refused(tmp_path, monkeypatch, capsys, text, message):
    (tmp_path / "rows.csv").write_text(text, encoding="utf-8")
    with pytest.raises(SystemExit):
        run(monkeypatch, tmp_path / "rows.csv")
    assert message in capsys.readouterr().err
