"""A study and its bundles verify, and no edit of them does."""

import re
import shutil
import zipfile
import zlib

import pytest
from msgspec.structs import replace

from census import InputError, Study
from census.verifying.verify import verified_dataset
from frozen import ledger
from frozen.errors import NewerFormat, Stopped
from frozen.ledger import Stored
from tests.support.forgery import differences, forge, in_json, mend, swap, unpacked
from tests.support.judge_server import JudgeServer
from tests.support.studies import WINDOWS, amend, census, contents, new_study, remote, write_inputs

RESULTS = "reports/results.json"
CLAIM = "[[claim]]\nestimate = 'relevant_opened_any'\nabove = 0.9\n"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A judged study with a refuted claim, and its two bundles."""
    folder, server = tmp_path_factory.mktemp("made"), JudgeServer()
    study = new_study(folder / "study", WINDOWS + CLAIM)
    study.run(*write_inputs(folder), remote(server))
    server.close()
    study.bundle(folder / "bundle.zip")
    study.bundle(folder / "with-text.zip", with_text=True)
    return folder


@pytest.fixture
def done(made, tmp_path):
    return Study(shutil.copytree(made / "study", tmp_path / "study"))


@pytest.fixture
def bundle(made, tmp_path):
    return unpacked(made / "bundle.zip", tmp_path / "bundle")


@pytest.fixture
def with_text(made, tmp_path):
    return unpacked(made / "with-text.zip", tmp_path / "with-text")


def test_an_honest_study_and_its_bundles_verify_and_say_what_they_cannot_show(made, done, bundle, with_text):
    mend(bundle.path)  # So the forger's tools change nothing by themselves.
    copies = (done, bundle, Study(made / "bundle.zip"), with_text)
    withheld = ["the verdicts, outcomes and rows against the withheld text"]
    assert [(found.differences, found.not_compared) for found in map(Study.verify, copies)] == [
        ([], []),
        ([], withheld),
        ([], withheld),
        ([], ["report.html and the operator's tables"]),
    ]


def test_every_changed_missing_and_unexpected_file_is_named_at_once(done):
    spoilt = ["frozen/snapshot-1/log-1.jsonl", "judging/relevance-1/exchanges.jsonl", "reports/tables/funnel.md"]
    for name in spoilt:
        (done.path / name).chmod(0o600)
        with (done.path / name).open("ab") as file:
            file.write(b"\n")
    (done.path / "joins/outcomes.jsonl").unlink()
    (done.path / "frozen/snapshot-1/extra").write_text("")
    (done.path / "reports/paper.aux").write_text("")
    assert {(difference.file, difference.kind) for difference in done.verify().differences} == {
        *((name, "changed") for name in spoilt),
        ("joins/outcomes.jsonl", "missing"),
        ("frozen/snapshot-1/extra", "unexpected"),
    }


@pytest.mark.parametrize(("entries", "orphan"), [(1, RESULTS), (3, "joins/outcomes.jsonl")])
def test_a_ledger_cut_short_is_noticed(done, entries, orphan):
    lines = (done.path / "ledger.jsonl").read_bytes().splitlines(keepends=True)
    (done.path / "ledger.jsonl").write_bytes(b"".join(lines[:-entries]))
    assert orphan in differences(done)


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("judging/relevance-1/verdicts.jsonl", b'"answer":"no"', b'"answer":"yes"', "stored replies"),
        ("judging/relevance-1/exchanges.jsonl", b"About nothing", b"About anything", "not sent as they are frozen"),
        ("judging/relevance-1/tally.json", b'"requests": 4', b'"requests": 3', "differs from the replies"),
        ("joins/outcomes.jsonl", b'"opened":[0]', b'"opened":[1]', "frozen events"),
        ("reports/rows.jsonl", b',"machine":true', b"", "snapshots and the protocol"),
        ("frozen/snapshot-1/firings.jsonl", b"drawer/", b"shelf/", "not the hashes of its rows"),
        ("study.toml", b"0.9", b"0.1", "not the protocol that the ledger records"),
    ],
)
def test_with_the_text_an_edit_of_any_step_is_traced_to_its_file(with_text, name, old, new, said):
    forge(with_text.path, name, swap(old, new))
    assert any(found.file == name and said in found.detail for found in with_text.verify().differences)


def supported(results):
    results["claims"][0]["outcome"] = "supported"


FORGERIES = {
    "a count": (RESULTS, swap(b'"k": 50', b'"k": 51'), "stored 51, recomputed 50"),
    "a claim": (RESULTS, in_json(supported), "stored supported, recomputed refuted"),
    "an interval": (RESULTS, in_json(lambda results: results["estimates"][0].update(low=0.0123)), "low: stored 0.0123"),
    "a method": (RESULTS, in_json(lambda results: results["estimates"][0].update(method="new")), "method: stored new"),
    "no caveats": (RESULTS, in_json(lambda results: results["caveats"].clear()), "no_person"),
    "a sentence": (
        RESULTS,
        in_json(lambda results: results["caveats"][0].update(note="Fine.")),
        "not recomputed",
    ),
    "an estimate less": (RESULTS, in_json(lambda results: results["estimates"].pop()), "left out"),
    "a key more": (RESULTS, in_json(lambda results: results.update(audited=True)), "audited: not recomputed"),
    "a key twice": (RESULTS, swap(b'"claims": [', b'"claims": [], "claims": ['), "each key once"),
    "words for a version": (
        RESULTS,
        in_json(lambda results: results["versions"].update(numpy="2. Audited")),
        "versions",
    ),
    "a table": ("reports/tables/funnel.md", swap(b"50", b"70"), "funnel.md: it is not what"),
    "a macro": ("reports/macros.tex", swap(b"{50}", b"{70}"), "macros.tex: it is not what"),
    "the page": ("reports/public.html", swap(b"refuted", b"supported"), "public.html: it is not what"),
    "a figure": (
        "reports/figures/funnel-all.svg",
        swap(b"<text", b"<text>70</text><text"),
        "funnel-all.svg: it is not what",
    ),
    "the paper": ("reports/paper.tex", lambda data: data + b"It works.", "paper.tex: it is not what"),
    "the README": ("README.md", lambda data: data + b"It works.", "README.md: it is not what"),
    "a verdict": ("judging/relevance-1/verdicts.jsonl", lambda data: data.replace(b'"no"', b'"yes"'), "recomputed"),
    "a row less": ("reports/rows.jsonl", lambda data: data.partition(b"\n")[2], "not those that were frozen"),
    "the shuffle": ("judging/relevance-1/plan.json", swap(b'"seed":7', b'"seed":8'), "seeded order"),
    "the sample": ("judging/samples.jsonl", swap(b'"seed":7', b'"seed":8'), "seeded sample"),
    "a file more": ("reports/tables/better.md", lambda data: b"It works.", "better.md: unexpected"),
    "a claim to hold text": ("bundle.json", swap(b"false", b"true"), "missing"),
    "an older format": ("bundle.json", swap(b"3", b"2"), "misstates"),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_bundle_fails_though_every_hash_was_mended(bundle, forgery):
    name, edit, said = FORGERIES[forgery]
    forge(bundle.path, name, edit)
    assert said in differences(bundle)


@pytest.mark.parametrize(
    ("version", "format", "steps"),
    [
        ("1.0", 2, ()),
        ("1.0", 2, ("report",)),
        ("1.0.0", 2, ("report",)),
        ("1.0.0", 1, ("report",)),
        ("1.1.0", 2, ("protocol", "freeze", "join", "plan", "judge", "sample", "report")),
        ("9.0.0", 3, ("report",)),
    ],
)
def test_no_version_that_a_bundle_states_excuses_a_forged_claim(bundle, version, format, steps):
    def edit(results):
        supported(results)
        results["versions"] |= {"blind-census": version, "numpy": "0.1"}

    def restate(entry):
        return replace(entry, version=version, format=format) if entry.step in steps else entry

    forge(bundle.path, RESULTS, in_json(edit), restate)
    assert "stored supported, recomputed refuted" in differences(bundle)


def test_a_bundles_own_list_of_hashes_tells_a_changed_file_from_a_missing_or_an_added_one(bundle):
    listing = (bundle.path / "SHA256SUMS").read_text()
    (line,) = (line for line in listing.splitlines() if line.endswith("  README.md"))
    (bundle.path / "SHA256SUMS").write_bytes(listing.replace(line, f"{'0' * 64}  README.md").encode())
    (bundle.path / "reports/methods.md").unlink()
    (bundle.path / "extra.txt").write_text("More.")
    found = {(difference.file, difference.kind) for difference in bundle.verify().differences}
    assert found >= {("README.md", "changed"), ("reports/methods.md", "missing"), ("extra.txt", "unexpected")}


def test_a_file_that_is_added_to_the_report_or_dropped_from_it_is_named(bundle):
    def swapped(entry):
        outputs = {name: stored for name, stored in entry.outputs.items() if name != "reports/methods.md"}
        return replace(entry, outputs=outputs | {"reports/news.md": Stored("", 0)}) if entry.step == "report" else entry

    (bundle.path / "reports/methods.md").rename(bundle.path / "reports/news.md")
    mend(bundle.path, swapped)
    assert {difference.file for difference in bundle.verify().differences} == {"reports/methods.md", "reports/news.md"}


@pytest.mark.parametrize(
    ("step", "change", "said"),
    [
        ("report", None, "must end with its report"),
        ("freeze", None, "no snapshot"),
        ("join", None, "ledger.jsonl"),
        ("report", {"appending": ("reports/tables.md",)}, "open to change"),
        ("join", {"removed": ("frozen/snapshot-1/ids.txt",)}, "a join step, changes frozen"),
        ("join", {"inputs": {}}, "not those of the snapshots"),
    ],
)
def test_no_edit_of_the_ledger_switches_a_check_off(bundle, step, change, said):
    if (step, change) == ("freeze", None):
        shutil.rmtree(bundle.path / "frozen")
    mend(bundle.path, lambda entry: (change and replace(entry, **change)) if entry.step == step else entry)
    assert said in differences(bundle)


def test_a_bundle_that_holds_text_has_it_checked_whatever_it_says(with_text):
    forge(with_text.path, "bundle.json", swap(b"true", b"false"))
    forge(with_text.path, "joins/outcomes.jsonl", swap(b'"opened":[0]', b'"opened":[1]'))
    assert "frozen events" in differences(with_text)


def repacked(change):
    """The PDF with its first stream packed in another way, as another zlib would."""

    def edit(pdf):
        start = re.search(rb"\[ /FlateDecode \] /Length (\d+)\n>>\nstream\n", pdf)
        end = start.end() + int(start[1])
        packed = zlib.compress(change(zlib.decompress(pdf[start.end() : end])), 1)
        return pdf[: start.start(1)] + b"%d" % len(packed) + pdf[start.end(1) : start.end()] + packed + pdf[end:]

    return edit


@pytest.mark.parametrize(
    ("edit", "verifies"),
    [
        (repacked(bytes), True),
        (swap(b"/Producer (", b"/Producer (Another "), True),
        (repacked(lambda stream: stream + b" "), False),
        (swap(b"/Rotate 0", b"/Rotate 180"), False),
        (swap(b"/Producer (", b"/Producer (2 0 obj << >> "), False),
        (lambda pdf: pdf + b"2 0 obj\n<< >>\nendobj\n", False),
    ],
)
def test_a_figure_in_pdf_is_compared_by_what_it_draws(bundle, edit, verifies):
    forge(bundle.path, "reports/figures/funnel-all.pdf", edit)
    assert bundle.verify().ok == verifies


def test_last_digits_that_another_machine_gives_are_no_difference(bundle):
    def nudge(results):
        results["estimates"][0]["low"] += 1e-13

    forge(bundle.path, RESULTS, in_json(nudge))
    assert RESULTS not in differences(bundle)


def test_a_posted_head_vouches_for_what_came_before_it(bundle):
    entries = ledger.parse((bundle.path / "ledger.jsonl").read_bytes())
    frozen, last = ledger.latest(entries, "freeze").hash, entries[-1].hash
    assert (bundle.verify(last.upper()).ok, bundle.verify(frozen[:12]).ok) == (True, True)
    assert "the steps after that head" in bundle.verify(frozen).not_compared[0]
    mend(bundle.path, lambda entry: replace(entry, time="2020-01-01T00:00:00Z") if entry.step == "protocol" else entry)
    assert "no entry has the hash" in differences(bundle, frozen)
    with pytest.raises(InputError, match="12 characters"):
        bundle.verify("")


def test_a_stale_report_is_said_to_be_unchecked_and_derived_files_come_back(done):
    before = (done.path / "reports/tables/funnel.md").read_bytes()
    shutil.rmtree(done.path / "reports")
    shutil.rmtree(done.path / "joins")
    done.report()
    assert (differences(done), (done.path / "reports/tables/funnel.md").read_bytes()) == ("", before)
    amend(done, "seed = 9")
    assert "study.toml" in done.verify().not_compared


def test_fresh_tables_are_written_only_from_a_bundle_that_verifies(bundle, tmp_path):
    assert bundle.verify(fresh=tmp_path / "fresh").ok
    assert (tmp_path / "fresh/tables.md").read_bytes() == (bundle.path / "reports/tables.md").read_bytes()
    with pytest.raises(InputError, match="not an empty folder"):
        bundle.verify(fresh=tmp_path / "fresh")
    forge(bundle.path, RESULTS, in_json(supported))
    done = census("verify", bundle.path, "--fresh", tmp_path / "not")
    assert (done.returncode, done.stdout.splitlines()[-1][:6], (tmp_path / "not").exists()) == (1, "FAILED", False)


def test_a_dataset_is_given_only_for_a_bundle_that_verifies(made, bundle):
    data = verified_dataset(made / "bundle.zip")
    assert (len(data.rows), len(data.snapshots[0].ids())) == (80, 80)
    forge(bundle.path, RESULTS, in_json(supported))
    with pytest.raises(Stopped, match="stored supported"):
        verified_dataset(bundle.path)
    with pytest.raises(InputError, match="not a bundle"):
        verified_dataset(made / "study")


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ({"../escape": b"x"}, "unsafe name"),
        ({"C:\\x": b"x"}, "unsafe name"),
        ({"big": 10**8}, "limit"),
        ({RESULTS: b"{}"}, "two files of one name"),
        (None, "no whole zip"),
    ],
)
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_malformed_archive_is_refused_and_nothing_is_written(made, tmp_path, extra, said):
    path = shutil.copy(made / "bundle.zip", tmp_path / "b.zip")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (extra or {}).items():
            archive.writestr(name, bytes(data))
    if extra is None:
        path.write_bytes(path.read_bytes()[:2000])
    before = contents(tmp_path)
    with pytest.raises(InputError, match=said):
        Study(path).verify()
    assert contents(tmp_path) == before


def test_what_a_reader_or_their_system_adds_to_an_unpacked_bundle_is_no_difference(bundle, tmp_path):
    for name in (".DS_Store", "reports/._results.json", "reports/figures/Thumbs.db", "reports/paper.pdf"):
        (bundle.path / name).write_bytes(b"x")
    verification = bundle.verify()
    assert (verification.differences, verification.not_compared[1:]) == ([], ["reports/paper.pdf"])
    with pytest.raises(InputError, match="inside a folder"):
        Study(shutil.make_archive(tmp_path / "again", "zip", tmp_path, "bundle")).verify()


def test_tables_with_no_ledger_behind_them_are_not_called_verified(done):
    for name in ("frozen", "judging", "joins"):
        shutil.rmtree(done.path / name)
    for name in ("ledger.jsonl", RESULTS):
        (done.path / name).unlink()
    assert done.verify().not_compared == ["any result"]


def test_a_bundles_own_list_of_hashes_is_checked(bundle):
    with (bundle.path / "SHA256SUMS").open("a") as listing:
        listing.write(f"{'0' * 64}  erratum.md\n")
    assert differences(bundle) == "erratum.md: missing"


def test_with_text_a_field_that_format_1_lacked_is_checked_and_the_protocol_is_needed(with_text):
    forge(with_text.path, "reports/rows.jsonl", swap(b'{"id"', b'{"place":3,"id"'))
    assert "differs from what the snapshots and the protocol give" in differences(with_text)
    (with_text.path / "study.toml").unlink()
    assert "study.toml: missing" in differences(with_text)


def test_a_bundle_in_a_newer_format_is_refused_by_name(bundle):
    (bundle.path / "bundle.json").write_text('{"format": 4, "with_text": "some"}')
    with pytest.raises(NewerFormat, match=r"bundle\.json is in format 4"):
        bundle.verify()
