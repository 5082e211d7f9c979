"""`census trial`. The judge server finds a note relevant when its stem is a word of the prompt."""

import json
import zipfile

import pytest

from census import InputError, JudgeOptions, Stopped, Study, TrialOptions
from tests.support.judge_server import SPEC, by_stem
from tests.support.raters import answer_rows, catalogue_study, hand_in_sheet, serving, sheet
from tests.support.studies import WINDOWS, amend, census, contents, new_study, remote, write_inputs

STRICT = "Is any note essential?"
STRICTLY = TrialOptions(wordings=[STRICT])


def is_relevant(row):
    return row["prompt"].startswith("About topic")


def label_truthfully(study, name="ana", **options):
    rows = sheet(study, trial=True, **options)
    notes = [row["notes"].split(";")[0] * is_relevant(row) for row in rows]
    filled = [
        row | {"relevant_notes": note, "relevant": "" if note else "no"} for row, note in zip(rows, notes, strict=True)
    ]
    hand_in_sheet(study, filled, name, trial=True)
    return rows


@pytest.fixture
def study(tmp_path, server):
    """148 human prompts. Asked the strict wording, the judge finds nothing relevant."""
    study = new_study(tmp_path / "study", WINDOWS)
    study.freeze(*write_inputs(tmp_path, times=2))
    server.decide = lambda row: {"relevant": []} if STRICT in str(server.requests[-1]) else by_stem(row)
    return study


def one_at_a_time(server, spec=SPEC, **options):
    return remote(server, spec, concurrency=1, **options)


def test_each_wording_is_scored_against_the_person_and_the_reported_pass_is_not_paid_for_again(study, server):
    study.judge(remote(server))
    server.requests.clear()
    rows = label_truthfully(study)
    relevant = [row["prompt"] for row in rows if is_relevant(row)]
    tried = study.trial(STRICTLY, JudgeOptions(concurrency=1))
    present, strict = tried.variants
    assert sorted(row["prompt"] for row in server.rows) == sorted(row["prompt"] for row in rows)
    assert (tried.rows, present.name, present.agree, present.same_choice) == (30, "relevance-1", 30, 30)
    assert (strict.agree, strict.gained, strict.lost) == (30 - len(relevant), 0, len(relevant))
    assert strict.agreement.low < 1 - len(relevant) / 30 < strict.agreement.high < 1
    assert (present.kappa.value, strict.kappa.value, strict.p) == (1, 0, pytest.approx(2 * 0.5 ** len(relevant)))
    assert 0 < tried.spent == pytest.approx(strict.cost_per_thousand * 30 / 1000)
    assert [row.prompt for row in tried.disagreements] == relevant
    assert [(side.answer, side.reason) for side in tried.disagreements[0].variants] == [
        ("yes", "because-of-the-stem"),
        ("no", "because-of-the-stem"),
    ]

    before, asked = contents(study.path / "judging"), len(server.requests)
    assert study.trial(STRICTLY).variants == study.trial(TrialOptions()).variants == tried.variants
    assert (contents(study.path / "judging"), len(server.requests)) == (before, asked)


def test_a_trial_is_no_pass_unseals_nothing_and_is_told_in_the_methods(study, server, tmp_path):
    tried_on = {row["prompt"] for row in label_truthfully(study)}
    study.trial(STRICTLY, one_at_a_time(server))
    assert study.status().passes == []
    claim = "[[claim]]\nestimate = 'relevant'\nabove = 0.2\n"
    amend(study, f"[judge]\nquestion = 'Would any note help?'\n{WINDOWS}{claim}")
    results = study.run(options=remote(server)).results
    assert [claim.sealed for claim in results.claims] == [True]
    assert [pass_.name for pass_ in results.passes] == ["relevance-1", "relevance-1-rejudge"]
    assert (results.correction, [(trial.rows, trial.variants) for trial in results.trials]) == (None, [(30, 2)])
    assert "In trials on relevance" in (study.path / "reports/methods.md").read_text(encoding="utf-8")

    sample = {row["prompt"] for row in sheet(study, sample=148)}
    assert (len(sample), sample & tried_on) == (148 - 30, set())
    study.bundle(tmp_path / "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        assert not [name for name in bundle.namelist() if b"About topic" in bundle.read(name)]
    assert (study.verify().differences, Study(tmp_path / "b.zip").verify().differences) == ([], [])


def test_a_dry_run_sends_and_writes_nothing_and_its_hash_covers_every_variant(study, server):
    label_truthfully(study)
    before = contents(study.path)
    plan = study.trial_dry_run(STRICTLY, remote(server))
    with pytest.raises(InputError, match="nothing was sent"):
        study.trial(TrialOptions(wordings=["Another?"]), remote(server, plan=plan.hash))
    assert ([each.rows for each in plan.variants.values()], server.requests) == ([30, 30], [])
    assert contents(study.path) == before
    assert len(study.trial(STRICTLY, remote(server, plan=plan.hash)).variants) == 2


def test_one_budget_covers_all_variants_and_a_stopped_trial_resumes(study, server):
    label_truthfully(study)
    with pytest.raises(Stopped, match="max-cost"):
        study.trial(STRICTLY, remote(server, max_cost=0.0001))
    assert server.requests == []
    assert (study.trial(STRICTLY, one_at_a_time(server)).rows, len(server.rows)) == (30, 60)


def test_judges_are_compared_on_the_rows_that_they_may_see_each_at_its_own_url(study, server):
    rows = label_truthfully(study)
    secret = rows[0]["prompt"].partition("(")[2]
    amend(study, f"[privacy]\nprompts = ['{secret[:-1]}\\)']\n{WINDOWS}")
    both = TrialOptions(judges=[SPEC, "openai:other"])
    with pytest.raises(InputError, match="to one address"):
        study.trial(both, JudgeOptions(base_url=server.url))
    study.trial(TrialOptions(), remote(server))
    study.trial(TrialOptions(), JudgeOptions("openai:other", base_url=f"{server.url}/v1"))
    tried = study.trial(both)
    assert len(server.rows) == 2 * 29
    assert ([each.description for each in tried.variants], tried.rows, tried.left_out) == (
        [SPEC, "openai:other"],
        29,
        1,
    )
    assert secret not in str(server.requests)


def test_the_local_judge_is_tried_at_other_thresholds_and_its_own_counts_once(study):
    label_truthfully(study)
    tried = study.trial(TrialOptions(thresholds=[0.3, 1]))
    assert [variant.description for variant in tried.variants] == ["local at 0.3", "local at 1"]
    assert {row.variants[1].answer for row in tried.disagreements} == {"no"}


def test_rules_that_are_marked_differently_are_a_disagreement_though_the_answer_is_the_same(tmp_path, server):
    study = catalogue_study(tmp_path)
    amend(study, "[judge]\nsample = 1")
    with serving(study, question="rules", trial=True) as (_, client):
        sent = client.get("/rows").json()
        every_rule = list(range(len(sent["catalogues"][0])))
        for at in range(2):
            assert client.put(f"/rows/{at}", json={"answer": "followed", "notes": every_rule}).status_code == 204

    def follow_all_or_one(row):
        names = sorted(row["catalogue"])[: 1 if STRICT in str(server.requests[-1]) else None]
        return {"rules": [{"name": name, "quote": row["work"][-5:], "answer": "followed"} for name in names]}

    server.decide = follow_all_or_one
    tried = study.trial(TrialOptions(wordings=[STRICT], question="rules"), one_at_a_time(server))
    assert [(each.agree, each.same_choice, each.lost) for each in tried.variants] == [(2, 2, 0), (2, 0, 2)]
    assert len(tried.disagreements) == 2


def test_a_larger_trial_keeps_its_labels_and_leaves_out_unsure_rows(study, server):
    with serving(study, trial=True, sample=5) as (_, client):
        answer_rows(client, ["no"] * 4 + ["unsure"])
    with serving(study, trial=True, sample=8) as (_, client):
        assert [bool(given) for given in client.get("/rows").json()["given"]] == [True] * 5 + [False] * 3
        answer_rows(client, ["no"] * 3, start=5)
    assert study.trial(TrialOptions(), remote(server)).rows == 7


def test_what_cannot_be_tried_is_refused_before_anything_is_sent(study, server):
    with pytest.raises(InputError, match="First run: census label --name YOU --trial"):
        study.trial(STRICTLY, remote(server))
    rows = [row | {"relevant": "no"} for row in label_truthfully(study)]
    with pytest.raises(InputError, match="Add --trial"):
        hand_in_sheet(study, rows)
    with pytest.raises(InputError, match="cannot be a model's"):
        hand_in_sheet(study, rows, by="model", trial=True)
    for trial, options, said in (
        (STRICTLY, JudgeOptions("local"), "does not read the question"),
        (TrialOptions(thresholds=[0.5]), remote(server), "is for the local judge"),
        (TrialOptions(rater="bo"), remote(server), "'bo' has not labelled"),
        (TrialOptions(wordings=list("abcdefghijkl")), remote(server), "13 variants, past the limit of 12"),
    ):
        with pytest.raises(InputError, match=said):
            study.trial(trial, options)
    assert server.requests == []


def test_the_command_prints_the_variants_side_by_side(study, server):
    relevant = sum(map(is_relevant, label_truthfully(study)))
    flags = ["--wording", STRICT, "--judge", SPEC, "--base-url", server.url, "--concurrency", 1, "--study", study.path]
    printed = census("trial", *flags).stdout
    assert f'B: {SPEC}, "{STRICT}"' in printed
    assert "B agrees with ana less often than A does." in printed
    assert f"Disagreements: {relevant}." in printed
    again = json.loads(census("trial", "--json", "--study", study.path).stdout)
    assert ([variant["agree"] for variant in again["variants"]], again["spent"]) == ([30, 30 - relevant], 0)
