import json
import shutil
import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from census import InputError, Study
from frozen import ledger
from frozen.errors import NewerFormat
from frozen.ledger import Stored
from frozen.records import sha256
from reports.estimates.compare import compare
from tests.support.claude import Chat
from tests.support.studies import amend, contents, counts, frozen_from, remote

FIXTURES = Path(__file__).parent.parent / "fixtures"
RESULTS = "reports/results.json"


@pytest.fixture
def done(frozen, server):
    frozen.run(options=remote(server))
    return frozen


def named(study):
    return {difference.file for difference in study.verify().differences}


def forge(root, name, edit):
    """Edit a file and mend every hash, as a careful forger would. Only recomputing can then tell."""
    data = (root / name).read_bytes()
    forged = edit(data)
    assert forged != data
    (root / name).chmod(0o600)
    (root / name).write_bytes(forged)
    lines, previous = [], ""
    for entry in ledger.parse((root / "ledger.jsonl").read_bytes()):
        outputs = entry.outputs | ({name: Stored(sha256(forged), len(forged))} if name in entry.outputs else {})
        inputs = {"ledger": previous} if entry.step == "report" else entry.inputs
        lines.append(ledger.line_of(replace(entry, outputs=outputs, inputs=inputs, previous=previous, hash="")))
        previous = json.loads(lines[-1])["hash"]
    (root / "ledger.jsonl").write_bytes(b"".join(lines))


def details(study, file):
    return " ".join(one.detail for one in study.verify().differences if one.file == file)


def test_every_changed_missing_and_unexpected_file_is_named_at_once(done):
    spoilt = ["frozen/snapshot-1/log-1.jsonl", "judging/relevance-1/exchanges.jsonl", "reports/tables/funnel.md"]
    for name in spoilt:
        (done.path / name).chmod(0o600)
        with (done.path / name).open("ab") as file:
            file.write(b"\n")
    (done.path / "joins/outcomes.jsonl").unlink()
    (done.path / "frozen/snapshot-1/extra").write_text("")
    (done.path / "reports/paper.aux").write_text("")
    found = {(one.file, one.kind) for one in done.verify().differences}
    assert found == {
        *((name, "changed") for name in spoilt),
        ("joins/outcomes.jsonl", "missing"),
        ("frozen/snapshot-1/extra", "unexpected"),
    }


@pytest.mark.parametrize(("entries", "orphan"), [(1, RESULTS), (3, "joins/outcomes.jsonl")])
def test_a_ledger_cut_short_is_noticed(done, entries, orphan):
    lines = (done.path / "ledger.jsonl").read_bytes().splitlines(keepends=True)
    (done.path / "ledger.jsonl").write_bytes(b"".join(lines[:-entries]))
    assert orphan in named(done)


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        (RESULTS, b'"k": 50', b'"k": 51', "stored 51, recomputed 50"),
        ("judging/relevance-1/verdicts.jsonl", b'"answer":"no"', b'"answer":"yes"', "stored replies"),
        ("judging/relevance-1/exchanges.jsonl", b"About nothing", b"About anything", "not sent as they are frozen"),
        ("joins/outcomes.jsonl", b'"opened":[0]', b'"opened":[1]', "frozen events"),
        ("reports/rows.jsonl", b',"machine":true', b"", "snapshots and the protocol"),
        ("judging/relevance-1/plan.json", b'"seed":7', b'"seed":8', "seeded order"),
        ("reports/tables/funnel.md", b"50/74", b"70/74", "recomputed results give"),
        ("judging/samples.jsonl", b'"seed":7', b'"seed":8', "seeded sample"),
    ],
)
def test_an_edit_whose_hashes_were_mended_fails_on_recomputing(done, name, old, new, said):
    forge(done.path, name, lambda data: data.replace(old, new, 1))
    assert said in details(done, name)


def test_a_posted_head_is_found_in_the_chain_until_the_chain_is_rewritten(frozen, server):
    head = frozen.status().head
    frozen.judge(remote(server))
    assert (frozen.verify().ok, frozen.verify(head).ok, frozen.verify(head[:12]).ok) == (True, True, True)
    forge(frozen.path, "frozen/snapshot-1/log-1.jsonl", lambda data: data + b"\n")
    assert any("no entry has the hash" in one.detail for one in frozen.verify(head).differences)


def test_a_stale_report_is_said_to_be_unchecked_and_derived_files_come_back(done):
    before = (done.path / "reports/tables/funnel.md").read_bytes()
    shutil.rmtree(done.path / "reports")
    shutil.rmtree(done.path / "joins")
    done.report()
    assert (done.verify().ok, (done.path / "reports/tables/funnel.md").read_bytes()) == (True, before)
    amend(done, "seed = 9")
    assert any("study.toml" in line for line in done.verify().unchecked)


def test_a_second_run_changes_nothing_and_a_bundle_has_the_same_bytes_each_time(done, tmp_path, server):
    first, before = done.bundle(tmp_path / "a.zip"), contents(done.path)
    done.run(tmp_path / "log.jsonl", tmp_path / "transcripts", remote(server))
    assert (contents(done.path), done.bundle(tmp_path / "b.zip")) == (before, first)
    shutil.rmtree(done.path / "reports")
    done.report()
    assert {
        path: data for path, data in contents(done.path).items() if path.name != "ledger.jsonl"
    }.items() <= before.items()


def unpacked(study, folder, **options):
    study.bundle(folder.with_suffix(".zip"), **options)
    shutil.unpack_archive(folder.with_suffix(".zip"), folder)
    return Study(folder)


PRIVATE = ("(job ", "because-of-the-stem", "topic3", "drawer", "/work", "session-late", "dummy-key", "127.0.0.1")


def test_a_bundle_verifies_alone_holds_no_text_and_says_what_was_withheld(done, tmp_path):
    amend(done, "[privacy]\npaths = ['/work/payroll']")
    opened = unpacked(done, tmp_path / "open")
    shutil.rmtree(done.path)
    held = b"".join(contents(opened.path).values())
    assert [text for text in (*PRIVATE, str(tmp_path)) if text.encode() in held] == []
    for bundle in (opened, Study(tmp_path / "open.zip")):
        found = bundle.verify()
        assert (found.ok, "withheld" in found.unchecked[0], "recomputed from 80 rows" in found.checked[-1]) == (
            True,
            True,
            True,
        )


def test_with_text_everything_is_checked_and_sensitive_rows_forbid_it(done, tmp_path):
    opened = unpacked(done, tmp_path / "open", with_text=True)
    found = Study(tmp_path / "open.zip").verify()
    assert (found.ok, found.unchecked[1:], b"(job " in b"".join(contents(opened.path).values())) == (True, [], True)
    amend(done, "[privacy]\nprompts = ['job 7']")
    with pytest.raises(InputError, match="sensitive"):
        done.bundle(tmp_path / "no.zip", with_text=True)


@pytest.mark.parametrize(
    ("name", "edit", "said"),
    [
        ("judging/relevance-1/verdicts.jsonl", lambda data: data.replace(b'"no"', b'"yes"'), "recomputed"),
        ("reports/rows.jsonl", lambda data: data.partition(b"\n")[2], "not those that were frozen"),
        (RESULTS, lambda data: data.replace(b'"code": "no_person"', b'"code": "all_well"'), "no_person"),
    ],
)
def test_an_edited_row_or_result_fails_a_bundle_even_with_its_hashes_mended(done, tmp_path, name, edit, said):
    opened = unpacked(done, tmp_path / "open")
    forge(opened.path, name, edit)
    assert any(said in one.detail for one in opened.verify().differences)


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ({"../escape": b"x"}, "unsafe name"),
        ({"C:\\x": b"x"}, "unsafe name"),
        ({"big": b"\0" * 10**8}, "limit"),
        (None, "no whole zip"),
    ],
)
def test_a_malformed_archive_is_refused_and_nothing_is_written(done, tmp_path, extra, said):
    done.bundle(path := tmp_path / "b.zip")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (extra or {}).items():
            archive.writestr(name, data)
    if extra is None:
        path.write_bytes(path.read_bytes()[:2000])
    before = contents(tmp_path)
    with pytest.raises(InputError, match=said):
        Study(path).verify()
    assert contents(tmp_path) == before


def test_a_bundle_in_a_newer_format_is_refused_by_name(done, tmp_path):
    opened = unpacked(done, tmp_path / "open")
    (opened.path / "bundle.json").write_text('{"format": 3, "with_text": "some"}')
    with pytest.raises(NewerFormat, match=r"bundle\.json is in format 3"):
        opened.verify()


def estimate(version="1.0.0", numpy="2", **changes):
    one = {"id": "r", "window": "all", "k": 1, "low": 0.1, "method": "old", "intervals": {"bootstrap": [0.1, 0.5]}}
    return {"versions": {"blind-census": version, "numpy": numpy}, "estimates": [one | changes]}


@pytest.mark.parametrize(
    ("fresh", "differences", "unchecked"),
    [
        (estimate(low=0.1 + 1e-12), 0, 0),
        (estimate(low=0.1001), 1, 0),
        (estimate(intervals={"bootstrap": [0.11, 0.5]}), 1, 0),
        (estimate(numpy="3", intervals={"bootstrap": [0.11, 0.5]}), 0, 0),
        (estimate(numpy="3", intervals={"bootstrap": [0.2, 0.5]}), 1, 0),
        (estimate(method="new", low=0.2), 2, 0),
        (estimate("2.0.0", method="new", low=0.2, added=1), 0, 1),
        (estimate("2.0.0", method="new", k=2), 1, 1),
    ],
)
def test_later_statistics_do_not_make_old_results_look_forged(fresh, differences, unchecked):
    found = compare(estimate(), fresh)
    assert (len(found.differences), len(found.unchecked)) == (differences, unchecked)


def test_a_bundle_in_format_1_still_verifies():
    found = Study(FIXTURES / "format-1/bundle.zip").verify()
    assert (found.differences, "recomputed" in found.checked[-1]) == ([], True)


def test_a_study_in_format_1_still_verifies_opens_whole_and_goes_on(tmp_path):
    shutil.unpack_archive(FIXTURES / "format-1/study.zip", tmp_path / "study")
    study = Study(tmp_path / "study")
    found = study.verify()
    assert (found.differences, "recomputed" in found.checked[-1]) == ([], True)
    assert [one.name for one in study.status().passes] == [
        "relevance-1",
        "relevance-1-rejudge",
        "applied-1",
        "applied-1-rejudge",
        "truth",
    ]
    amend(study, (study.path / "study.toml").read_text().replace("seed = 7", "seed = 8"))
    results = study.report()
    assert [counts(results, name) for name in ("machine", "relevant", "relevant_opened_any", "applied")] == [
        (1, 13),
        (8, 12),
        (4, 8),
        (4, 4),
    ]
    assert study.verify().ok


def test_a_bundle_whose_ledger_goes_on_past_its_report_fails(done, tmp_path):
    path = unpacked(done, tmp_path / "open").path / "ledger.jsonl"
    entries = ledger.parse(path.read_bytes())
    path.write_bytes(path.read_bytes() + ledger.line_of(replace(entries[0], previous=entries[-1].hash, hash="")))
    (path.parent / "SHA256SUMS").write_bytes(b"")
    assert "must end with its report" in details(Study(path.parent), "ledger.jsonl")


def test_with_text_is_refused_for_a_sensitive_session_that_has_no_firing(tmp_path):
    chats = Chat("x").prompt("hello").read("/work/pay/x"), Chat("y").fire("go", "a.md")
    with pytest.raises(InputError, match="sensitive"):
        frozen_from(tmp_path, *chats, protocol="[privacy]\npaths = ['/pay/']").bundle(
            tmp_path / "b.zip", with_text=True
        )
