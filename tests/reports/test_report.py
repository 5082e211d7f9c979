import csv
import json
import shutil
import subprocess

import pytest

from reports.render import latex
from tests.support.claude import Chat
from tests.support.reports import text
from tests.support.studies import WINDOWS, amend, caveats, counts, frozen_from, remote

WINDOW = "=1+1 <script>window.owned=1</script> \\input{x} 5%_&#$^~|[日]\x1b[2J"
NOTE = "=cmd|<img src=x onerror=window.owned=1>\\bad{%}_&#$^~--🙂ñ" + "long" * 30 + ".md"


def test_the_funnel_has_the_true_counts_and_every_row_ends_somewhere(judged):
    results = judged.report()
    wanted = {
        ("machine", "early"): (6, 20),
        ("machine", "late"): (0, 60),
        ("delivered", "all"): (60, 60),
        ("relevant", "all"): (50, 74),
        ("opened", "late"): (17, 60),
        ("relevant_opened_any", "late"): (15, 40),
        ("relevant_opened_relevant", "late"): (12, 40),
        ("irrelevant_opened_any", "late"): (2, 20),
        ("relevant_opened_any", "early"): (0, 0),
    }
    assert {key: counts(results, *key) for key in wanted} == wanted
    assert (results.find("open_ratio", "late").value, results.find("open_ratio", "early").value) == (
        pytest.approx(3.75),
        None,
    )
    low, high = results.find("machine", "late - early").intervals["bootstrap"]
    assert low < -0.3 < high
    assert results.find("relevant_opened_any", "all").bounds == (15 / 50, 25 / 50)
    assert results.find("machine", "late - early").value == pytest.approx(-0.3)
    assert (
        sum(rows for end, rows in results.accounting.items() if end != "logged") == results.accounting["logged"] == 80
    )
    assert sum(one.n for one in results.weekly if one.id == "machine") == 80
    assert "by construction" in caveats(results)["no_machine"]


def test_results_json_keeps_its_contract(judged):
    judged.rejudge()
    judged.report()
    stored = json.loads(text(judged, "results.json"))
    keys = [(one["id"], one["window"]) for one in stored["estimates"]]
    assert (stored["format"], len(keys)) == (3, len({name for name, _ in keys}) * 3) == (3, len(set(keys)))
    for one in stored["estimates"]:
        assert {"k", "n", "missing", "value", "low", "high", "method", "basis"} <= one.keys()
        assert one["intervals"].keys() == {"wilson", "bootstrap"}
    assert {"kind", "a", "b", "n", "agree", "kappa", "low", "high"} <= stored["agreement"][0].keys()


def test_every_rendering_shows_the_same_number_and_an_unmeasured_link_as_unmeasured(judged):
    judged.report()
    for name in ("tables/funnel.md", "tables/funnel.tex", "tables/funnel.csv", "tables.md", "report.html"):
        assert ("30.0" in text(judged, name), "not measured" in text(judged, name)) == (True, True)
    assert r"\censusdefine{relevant_opened_any}{late}{value}{37.5\%}" in text(judged, "macros.tex")


def test_the_operators_files_hold_every_note_by_name(judged):
    judged.report()

    def rows(name):
        return [row for row in csv.reader(text(judged, f"operator/{name}.csv").splitlines()) if row[0][0] != "#"][1:]

    every = [row[1:] for row in rows("notes") if row[0] == "all"]
    assert len(every) == 2 * 74
    assert ["drawer/topic21.md", "1", "0", "1", "0", "1", "1", "–"] in every
    assert "drawer/topic21.md" in text(judged, "operator/tables.md")


def test_the_methods_tell_this_studys_own_history(frozen, server):
    frozen.join()
    amend(frozen, f"seed = 11\n[judge]\nbatch_size = 9\nquestion = 'Any use?'\n{WINDOWS}")
    results = frozen.run(options=remote(server)).results
    said = text(frozen, "methods.md")
    facts = (
        results.snapshots[0].hash,
        "seed 11",
        "batches of 9",
        '"Any use?"',
        "claude-sonnet-5-6",
        "Outcomes already existed",
    )
    assert [
        fact
        for fact in (*facts, "seed changed from '7' to '11'", "No person has checked", "associated")
        if fact not in said
    ] == []
    assert "cause" not in said.replace("because", "")


def claim(estimate, side, window="late"):
    return f"[[claim]]\nestimate = '{estimate}'\nwindow = '{window}'\n{side}\n"


def test_claims_are_ruled_on_by_their_interval_and_sealed_only_if_stated_first(frozen, server):
    first = (
        WINDOWS
        + claim("relevant", "above = 0.2")
        + claim("relevant", "below = 0.2")
        + claim("relevant", "above = 0.66")
    )
    first += (
        claim("relevant", "above = 0.001")
        + claim("relevant", "above = 0.9", "late - early")
        + claim("applied", "above = 0.5")
    )
    amend(frozen, first)
    frozen.judge(remote(server))
    amend(frozen, first + claim("relevant", "below = 0.1"))
    assert [(one.outcome, one.sealed, one.could_fail) for one in frozen.report().claims] == [
        ("supported", True, True),
        ("refuted", True, True),
        ("undecided", True, True),
        ("supported", True, False),
        ("refuted", True, True),
        ("undecided", True, False),
        ("refuted", False, True),
    ]
    amend(frozen, first.replace("2026-04-01", "2026-04-13"))
    assert not any(one.sealed for one in frozen.report().claims)


@pytest.fixture
def awkward(tmp_path, server):
    chats = [Chat(f"s{n}").fire(f"go {n}", NOTE, "a.md").read("/work/a.md" if n % 2 else "/x") for n in range(6)]
    protocol = (
        f"[windows]\n{json.dumps(WINDOW)} = {{}}\n[report]\ntitle = {json.dumps(WINDOW)}\nauthors = "
        f"[{json.dumps(WINDOW)}]"
    )
    study = frozen_from(tmp_path, *chats, protocol=protocol)
    server.decide = lambda row: {"relevant": row["notes"] if row["prompt"] < "go 4" else []}
    study.run(options=remote(server))
    return study


def test_awkward_names_stay_text_in_markdown_and_csv(awkward):
    tables = text(awkward, "tables.md") + text(awkward, "methods.md") + text(awkward, "operator/tables.md")
    assert ("<" in tables.replace("\\<", ""), "\x1b" in tables) == (False, False)
    for name in ("tables/windows.csv", "operator/notes.csv"):
        header, first, *_ = csv.reader(text(awkward, name).splitlines())
        assert (first[0][:2], len(first)) == ("'=", len(header))


def test_with_awkward_names_the_page_loads_nothing_and_fits_a_phone(awkward, browser):
    page, asked = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda request: asked.append(request.url.partition(":")[0]))
    page.goto((awkward.path / "reports/report.html").as_uri())
    assert (page.evaluate("window.owned"), asked) == (None, ["file"])
    assert NOTE in page.inner_text("#notes")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_skeleton_compiles_with_awkward_names_and_an_authors_edits_are_kept(awkward):
    paper = awkward.path / "reports/paper.tex"
    every = latex.escaped("".join(map(chr, range(1, 0x250))) + "–—‘’“”…€•")
    paper.write_text(
        edited := paper.read_text().replace(r"\end{document}", every + r"\end{document}"), encoding="utf-8"
    )
    (awkward.path / "reports/macros.tex").unlink()
    awkward.report()
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=paper.parent, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-1500:].decode(errors="replace")
    assert b"Overfull \\vbox" not in done.stdout  # A table ran off its page.
    assert (paper.read_text(encoding="utf-8"), awkward.verify().ok) == (edited, True)


def test_a_changed_privacy_pattern_or_model_is_listed_and_the_pattern_is_not(judged):
    for pattern, model in (("first", "a"), ("second", "b")):
        amend(judged, f"[privacy]\nprompts = ['{pattern}-secret']\n[judge]\nmodel = 'anthropic:{model}'\n{WINDOWS}")
        results = judged.report()
    assert [(one.key, one.now) for one in results.changes][2:] == [
        ("[privacy] table", "revision 3"),
        ("judge", "anthropic:b"),
    ]
    assert b"-secret" not in (judged.path / "ledger.jsonl").read_bytes()


def test_the_bibliography_holds_the_works_that_this_studys_methods_cite(judged):
    judged.report()
    without_kappa = text(judged, "references.bib")
    judged.rejudge()
    judged.report()
    assert ("Wilson" in without_kappa, "Cohen" in without_kappa) == (True, False)
    assert all("Cohen" in text(judged, name) for name in ("references.bib", "bibliography.tex", "methods.tex"))
