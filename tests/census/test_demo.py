import csv
import json
import re
import shlex
import shutil
import subprocess
import zipfile

import pytest

from census import Study
from census.demo.studies import CHANGES_TO_TRY, example_in
from census.demo.without_hook import FORCES_WITH_RULE, FORCES_WITHOUT_RULE, generate_sessions
from frozen.draws import read_draws
from reports.render import latex
from tests.support.reports import first_screen, linked_counts, text
from tests.support.studies import census, counts


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's study, and what the command printed. It lies in a git repository, as a user's may."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / ".git").mkdir()
    done = census("demo", cwd=folder)
    assert done.returncode == 0, done.stderr
    return Study(folder / "census-demo"), done.stdout


def test_the_demo_says_that_it_is_synthetic_shows_a_miss_ends_with_a_fix_and_verifies(demo):
    study, said = demo
    phrases = ("synthetic", "no model gave them", "The agent did:", "skill:commit-style: trigger", "It holds")
    assert [phrase for phrase in phrases if phrase not in said] == []
    assert study.verify().ok


def test_the_demos_judge_errs_a_little_and_labelling_it_truly_gives_the_generators_own_rate(demo, tmp_path):
    study = Study(shutil.copytree(demo[0].path, tmp_path / "copy"))
    truths = generate_sessions().truth
    needs = {
        row.id: [one.note for one in truths[row.session, row.time].needs] for row in study.state().population.firings
    }
    true_rate = sum(map(bool, needs.values())) / len(needs)
    wrong = sum(len(row.relevant_notes) != len(needs[row.id]) for row in study.export())
    assert 0 < wrong < 0.1 * len(needs)
    study.export_labels()
    sample = [row for draw in read_draws(study.state().files) if draw.question == "relevance" for row in draw.sample]
    lines = (f"{row},{'yes' if needs[row] else 'no'},{';'.join(needs[row])}\n" for row in sample)
    (tmp_path / "labels.csv").write_text("id,answer,relevant_notes\n" + "".join(lines))
    study.import_labels(tmp_path / "labels.csv", by="construction", name="rater")
    corrected = study.report().find("needed_corrected", "all")
    assert corrected.low < true_rate < corrected.high


def test_the_demo_recovers_the_change_that_its_new_written_rule_made(demo):
    study, said = demo
    (change,) = (rule.change for rule in study.report().rules if rule.change)
    assert change.finding == "better"
    assert change.difference.low < FORCES_WITHOUT_RULE - FORCES_WITH_RULE < change.difference.high
    assert "Never push with" in said


def test_a_rater_of_the_demo_is_shown_edits_and_commands(demo):
    sheet = demo[0].export_labels(question="applied").decode("utf-8-sig")
    work = [row["work"] for row in csv.DictReader(sheet.splitlines(keepends=True))]
    assert len(work) == 60
    assert all(re.search(r"\[(wrote|edited) .*\]\n.|\[ran\]\n.", turn) for turn in work)


def test_each_change_that_the_demo_offers_can_be_tried(demo):
    study, said = demo
    signs = ("rounding.md", "would gain a needed note", "min_score = ", "would have refused")
    for command, sign in zip(CHANGES_TO_TRY[2:], signs, strict=True):
        done = census(*shlex.split(command)[1:], cwd=study.path)
        assert (done.returncode, command in said, sign in done.stdout) == (0, True, True), done.stderr


def test_the_hooks_demo_corrects_its_judge_with_labels_that_it_calls_constructed(tmp_path):
    done = census("demo", "--hook", "here", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for phrase in ("synthetic", "known by construction", "census run firings.jsonl"):
        assert phrase in done.stdout + done.stderr
    results = json.loads((tmp_path / "here/reports/results.json").read_bytes())
    corrected = next(e for e in results["estimates"] if (e["id"], e["window"]) == ("relevant_corrected", "all"))
    assert corrected["low"] < 0.66 < corrected["high"]  # The generator's own rate.
    assert not any(agreement["kind"] == "human" for agreement in results["agreement"])
    assert example_in(tmp_path / "here") == "census"


def test_the_demo_leaves_a_folder_with_other_files_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    done = census("demo", ".", cwd=tmp_path)
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (2, ["notes.txt"])


def test_an_earlier_versions_example_is_reported_as_it_stands_and_gains_no_rows(tmp_path):
    protocol = "# The protocol of a synthetic census, which `census demo` wrote.\n"
    (tmp_path / "census-demo/input").mkdir(parents=True)
    (tmp_path / "census-demo/study.toml").write_text(protocol)
    log = tmp_path / "census-demo/input/firings.jsonl"
    log.write_text('{"time": "2026-09-07T08:00:00Z", "session": "s", "prompt": "Old", "notes": ["a.md"]}\n')
    study = Study(tmp_path / "census-demo")
    study.freeze(log)
    done = census("demo", cwd=tmp_path)
    assert (done.returncode, [row.prompt for row in study.export()]) == (0, ["Old"]), done.stderr


def test_every_count_on_the_demos_page_opens_that_many_cases(demo):
    counts = linked_counts(demo[0])
    assert len({behind["command"] for _, behind in counts}) > 100
    assert [
        (shown, behind["command"]) for shown, behind in counts if not shown == behind["total"] == len(behind["cards"])
    ] == []


def test_the_first_screen_is_in_a_developers_words_and_gives_the_headline_one_value(demo):
    said = first_screen(demo[0])
    assert [word for word in ("skill", "memory", "file", "rule", "A judge is", "You typed") if word not in said] == []
    assert re.findall(r"\bnotes?\b|in no rate|by construction|firing|catalogue|\bpairs?\b", said) == []
    assert "%" not in text(demo[0], "tables/funnel.md")


def test_a_count_of_needs_shows_each_with_the_tags_of_its_own_note_and_a_skill_has_a_view_of_its_own(demo, browser):
    page = browser.new_page()
    page.goto((demo[0].path / "reports/report.html").as_uri())
    seen, needed = counts(demo[0].report(), "needed_seen")
    page.locator(".headline a").last.click()
    page.select_option("#rows-filter", "missed")
    assert f"of {needed - seen} that match, of {needed}" in page.inner_text("#rows-status")
    page.click("#rows-close")
    page.click("#fixes .subject a >> nth=0")
    assert (page.inner_text("#rows-title"), "ticket number" in page.inner_text("#own-text")) == (
        "skill:commit-style",
        True,
    )
    weeks = [map(int, cell.split(" of ")) for cell in page.locator("#own-weeks td.r").all_inner_texts()]
    first = demo[0].report().notes_in("all")[0]
    assert list(map(sum, zip(*weeks, strict=True))) == [first.seen, first.needed]
    assert f"of {first.missed} that match" in page.inner_text("#rows-status")


def test_a_reviewer_can_list_the_rows_of_the_bundle_and_its_readme_explains_each_field(demo, tmp_path):
    demo[0].bundle(tmp_path / "b.zip")
    done = census("export", "--study", tmp_path / "b.zip", "--where", "relevant and not seen")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    seen, needed = counts(demo[0].report(), "needed_seen")
    assert sum(len(row["missed_notes"]) for row in rows) == needed - seen
    assert {row["id"] for row in rows} == set(demo[0].to_polars("relevant and not seen")["id"])
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        readme = bundle.read(min((name for name in bundle.namelist() if name.endswith("README.md")), key=len)).decode()
    assert [field for field in rows[0] if f"`{field}`" not in readme] == []


def test_every_number_in_the_abstract_has_a_macro(demo):
    macros = text(demo[0], "macros.tex")
    abstract = re.search(r"censusabstract\}\{(.*)", macros)[1].replace("95\\%", "")
    number = r"\d[\d,]*(?:\.\d+)?(?<!,)"
    defined = set(re.findall(number, " ".join(re.findall(r"censusdefine(?:\{.*?\}){3}(.*)", macros))))
    assert set(re.findall(number, re.sub(r"\d{4}-\d\d-\d\d", "", abstract))) - defined == set()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_the_paper_compiles_with_no_overfull_box(demo, tmp_path, layout):
    folder = shutil.copytree(demo[0].path / "reports", tmp_path / "reports")
    paper = (
        (folder / "paper.tex").read_text().replace("a4paper", f"a4paper,{layout}").replace("% \\input{op", "\\input{op")
    )
    more = r"\census{kappa}{relevance-1-relevance-1-rejudge}{full} " + latex.escaped("Nguyễn Thị Hường, Ștefan")
    assert "U+" not in more
    (folder / "paper.tex").write_text(paper.replace(r"\end{document}", more + r"\end{document}"), encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=folder, capture_output=True, check=False)
    assert (done.returncode, re.findall(rb"Overfull.*|Float too large.*|^! .*", done.stdout, re.M)) == (0, [])
