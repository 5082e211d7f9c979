"""The two questions that offer a catalogue, from hand-made rows to stored verdicts."""

import json
import stat
import sys
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from census import InputError, Stopped
from frozen.catalogue import Described
from frozen.passes import Definition, read_passes
from frozen.store import Store
from judging import journal, sending
from judging.asking import Asking, Terms
from judging.audit import altered_rows, read_explanations
from judging.blind import Item, blind, blind_catalogue
from judging.costs import Budget, Price
from judging.journal import replay
from judging.judges import local
from judging.judges.registry import open_judge
from judging.questions import BUILT_IN, NEEDED, WRITTEN_RULES
from judging.scheduler import Feedback
from tests.support.judge_server import SPEC, catalogue_in, rows_in

OFFICE = (
    Described("skill:invoices", "Round the totals of an invoice"),
    Described("memory/staging.md", "The staging server listens on another port"),
    Described("docs/cakes/README.md", "Recipes for birthday cakes"),
)
GARDEN = (Described("skill:roses", "Prune the roses"),)
RULES = (Described("r1", "Run the tests"), Described("r2", "Use metric"), Described("r3", "Push gently"))


def row(number, prompt, catalogue=OFFICE, in_force=None, work=""):
    notes = tuple(entry.name for entry in catalogue) if in_force is None else in_force
    return Item(f"id{number}", "seal", prompt, notes, work=work, catalogue=catalogue)


class Bench:
    """One pass in a folder of its own."""

    def __init__(self, folder, server):
        self.store, self._url = Store(folder), server.url

    def ask(self, items, question=NEEDED, spec=SPEC, limit=None, **terms):
        url = None if spec == "local" else self._url
        terms = Terms(spec, url, **{"batch_size": 4, "attempts": 2, "price": Price(2, 10), "concurrency": 1} | terms)
        with self.store.writing():
            plan = journal.plan_for(Definition(question, spec, 7, 6000), read_passes(self.store))
            asking = Asking(replay(self.store, plan), items, terms)
            with journal.opened(self.store, asking.state, items, {}) as recorder:
                asking.run(open_judge(spec, url), recorder, Budget(limit), Feedback(lambda done: None, print))
        assert replay(self.store, self.stored.plan).verdicts == self.stored.verdicts
        return [self.stored.verdicts.get(item.id) for item in items]

    @property
    def stored(self):
        return read_passes(self.store)[0]

    def rejections(self):
        return {code: n for usage in self.stored.tally.models.values() for code, n in usage.rejections.items()}


@pytest.fixture
def bench(tmp_path, server):
    return Bench(tmp_path, server)


@pytest.mark.parametrize("how", [{}, {"batch_api": True}, {"spec": "openai:small"}])
def test_the_judge_chooses_from_the_union_and_code_sets_aside_what_was_not_in_force(bench, server, how):
    items = [
        row(0, "invoices on staging"),
        row(1, "invoices on staging", in_force=("docs/cakes/README.md", "memory/staging.md")),
        row(2, "invoices only", in_force=("memory/staging.md",)),
    ]
    verdicts = bench.ask(items, **how)
    assert [(verdict.answer, verdict.notes) for verdict in verdicts] == [("yes", (0, 1)), ("yes", (1,)), ("no", ())]
    (request,) = server.requests
    assert list(catalogue_in(request)) == ["skill:invoices", "staging.md", "cakes/README.md"]
    assert {tuple(sent) for sent in server.rows} == {("row", "prompt", "before", "acts")}


def test_no_batch_mixes_catalogues_and_the_journal_holds_each_once(bench, server):
    # Equal catalogues are one, even where the rows do not share the tuple.
    items = [row(n, "roses" if n % 3 else "invoices", GARDEN if n % 3 else tuple(list(OFFICE))) for n in range(30)]  # noqa: C414
    assert {verdict.answer for verdict in bench.ask(items)} == {"yes"}
    sizes = [(len(catalogue_in(request)), len(rows_in(request))) for request in server.requests]
    assert sorted(sizes) == [(1, 4)] * 5 + [(3, 2), (3, 4), (3, 4)]
    bench.ask([*items, row(30, "roses", GARDEN)])
    stored = bench.store.read("judging/relevance-1/exchanges.jsonl")
    assert (stored.count(b"Prune the roses"), stored.count(b'"counted"')) == (1, 2)


def test_the_catalogue_is_marked_for_the_cache_and_reads_and_writes_are_priced(bench, server):
    usages = [(100, 10, 5000, 0), (100, 10, 0, 5000)]
    server.tamper = lambda rows, verdicts: {"usage": usages.pop()}
    bench.ask([row(n, "hello") for n in range(8)])
    assert [block.get("cache_control") for block in server.requests[0]["system"]] == [None, {"type": "ephemeral"}]
    (usage,) = bench.stored.tally.models.values()
    assert (usage.input_tokens, usage.cost) == (10_200, pytest.approx((200 * 2 + 20 * 10 + 1000 + 12_500) / 1e6))


def test_a_catalogue_that_grew_during_a_round_starts_another_and_no_verdict_is_asked_again(bench, server):
    server.tamper = lambda rows, verdicts: 402 if len(server.requests) == 2 else None
    names = tuple(entry.name for entry in OFFICE)
    with pytest.raises(Stopped):
        bench.ask([row(n, "staging") for n in range(8)])
    verdicts = bench.ask([row(n, "staging", (*GARDEN, *OFFICE), names) for n in range(8)])
    assert sorted((verdict.round, verdict.notes) for verdict in verdicts) == [(1, (1,))] * 4 + [(2, (1,))] * 4
    assert len(server.requests) == 3


def test_a_provider_batch_is_read_against_the_catalogue_that_it_was_sent_with(bench, server, monkeypatch):
    monkeypatch.setattr(sending, "SETTLING", 0)
    server.lose_creation = "after"
    with pytest.raises(Stopped, match="may or may not"):
        bench.ask([row(0, "staging", in_force=("memory/staging.md",))], batch_api=True)
    (verdict,) = bench.ask([row(0, "staging", (*GARDEN, *OFFICE), ("memory/staging.md",))])
    assert (verdict.notes, len(server.requests)) == ((0,), 1)


def test_a_name_from_another_catalogue_rejects_the_reply(bench, server):
    server.decide = lambda sent: {"relevant": ["skill:roses"]}
    assert (bench.ask([row(0, "roses")]), bench.rejections()) == ([None], {"invented_note": 2})


def test_a_journal_that_counts_other_entries_than_those_in_force_is_found_out(bench):
    items = [row(0, "staging", in_force=("memory/staging.md",))]
    bench.ask(items)
    grown = replace(items[0], catalogue=(Described("other/staging.md", "New"), *OFFICE))
    assert altered_rows(bench.store, bench.stored.plan, [grown])[0] == 0
    assert altered_rows(bench.store, bench.stored.plan, [replace(grown, notes=("skill:invoices",))])[0] == 1
    assert altered_rows(bench.store, bench.stored.plan, [replace(grown, prompt="another")])[0] == 1


def test_each_row_of_a_request_is_audited_against_its_own_notes_and_only_while_its_seal_stands(bench):
    items = [row(n, "staging", in_force=("memory/staging.md",)) for n in range(3)]
    bench.ask([*items, row(3, "staging")])
    moved = [replace(item, notes=("skill:invoices",)) for item in items]
    for frozen, altered in (
        ([*items, row(3, "staging")], 0),
        ([items[0], moved[1], moved[2]], 2),
        ([replace(moved[0], seal="another"), moved[1]], 1),
    ):
        assert altered_rows(bench.store, bench.stored.plan, frozen)[0] == altered


@pytest.mark.parametrize("record", [b'"offered"', b'"counted"'])
def test_a_journal_that_has_lost_its_catalogue_fails_the_audit_and_gives_no_verdict(bench, record):
    items = [row(0, "staging")]
    bench.ask(items)
    lines = bench.store.read("judging/relevance-1/exchanges.jsonl").splitlines(keepends=True)
    edited = SimpleNamespace(read=lambda path: b"".join(line for line in lines if record not in line))
    altered, replayed = altered_rows(edited, bench.stored.plan, items)
    assert (altered, replayed.verdicts, replayed.last_rejection) == (1, {}, "catalogue_missing")


def test_a_row_that_was_sent_with_a_bare_file_name_passes_the_audit(bench, monkeypatch):
    item = Item("id", "seal", "Go", ("skills/deploy/SKILL.md",))
    with monkeypatch.context() as as_in_the_first_release:
        as_in_the_first_release.setattr("judging.blind.short_names", lambda notes: ("SKILL.md",))
        bench.ask([item], BUILT_IN["relevance"])
    others = replace(item, notes=("skills/deploy/README.md",)), replace(item, prompt="Stop")
    assert [altered_rows(bench.store, bench.stored.plan, [frozen])[0] for frozen in (item, *others)] == [0, 1, 1]


def test_descriptions_are_masked_before_they_are_cut():
    shown = blind_catalogue([Described("a.md", "x" * 1320 + " token=abc123def456ghi789 " + "y" * 3000), *GARDEN])
    assert "abc" not in shown.json and "characters cut]" in shown.entries[0].about
    assert (shown.shortened, shown.masked, shown.entries[1]) == (1, 1, GARDEN[0])


@pytest.mark.parametrize(("entries", "about", "said"), [(2001, "", "2,001 entries"), (400, "x" * 1600, "600,000")])
def test_a_catalogue_past_a_limit_is_refused_before_anything_is_sent(bench, server, entries, about, said):
    with pytest.raises(InputError, match=f"{said}.*catalogue.exclude"):
        bench.ask([row(0, "hello", tuple(Described(f"n{n}.md", about) for n in range(entries)))])
    assert (server.requests, read_passes(bench.store)) == ([], [])
    assert len(blind_catalogue([Described(f"n{n}.md", "x" * 200) for n in range(2000)]).entries) == 2000


def test_a_catalogue_that_cannot_fit_the_context_is_refused(bench):
    with pytest.raises(InputError, match=r"judge\.context is 4,096"):
        bench.ask([row(0, "hello", tuple(Described(f"n{n}.md", "word " * 20) for n in range(300)))], context=4096)


def test_each_rule_that_applied_is_marked_with_its_quote(bench):
    works = ("ran tests, and not gently", "metric tests", "ls")
    verdicts = bench.ask([row(n, "Ship", RULES, work=work) for n, work in enumerate(works)], WRITTEN_RULES)
    assert [(verdict.answer, verdict.notes, verdict.broken) for verdict in verdicts] == [
        ("broken", (0, 2), (2,)),
        ("followed", (0, 1), ()),
        ("none applied", (), ()),
    ]
    explained = read_explanations(bench.store, bench.stored.plan, {"id0"})
    assert explained == {"id0": ("because-of-the-stem", "", {0: "tests", 2: "not gently"}, "")}


@pytest.mark.parametrize(
    ("code", "marks"),
    [
        ("quote_not_found", [("r1", "followed", "tests"), ("r2", "broken", "never said")]),
        ("quote_not_found", [("r1", "followed", " ")]),
        ("quote_not_found", [("r1", "followed", "Ship")]),
        ("invented_rule", [("r9", "followed", "tests")]),
        ("unknown_answer", [("r1", "none applied", "tests")]),
        ("rule_twice", [("r1", "followed", "tests"), ("r1", "broken", "ran")]),
        ("wrong_shape", None),
    ],
)
def test_a_bad_mark_rejects_the_reply(bench, server, code, marks):
    rules = marks and [dict(zip(("name", "answer", "quote"), mark, strict=True)) for mark in marks]
    server.decide = lambda sent: {"rules": rules}
    assert bench.ask([row(0, "Ship", RULES, work="ran tests")], WRITTEN_RULES) == [None]
    assert bench.rejections() == {code: 2}


def test_long_work_on_rules_loses_no_short_step():
    long_steps = [f"[wrote file{number}.py]\n{'x = 1' * 3000}" for number in range(6)]
    work = "\n\n".join((*long_steps[:3], "[ran]\nmake test", *long_steps[3:]))
    shown = blind(row(0, "Ship", RULES, work=work), Definition(WRITTEN_RULES, "", 7, 6000))
    assert shown.shortened and 19_000 < len(shown.row.work) <= 20_000
    assert "[ran]\nmake test" in shown.row.work and shown.row.work.count("[wrote file") == 6


@pytest.mark.parametrize("heading", ["[edited {}.py]", "[applied a patch]"])
def test_a_short_edit_between_long_ones_is_a_step_of_its_own(heading):
    long_edits = [f"{heading.format(number)}\n{'+x = 1' * 3000}" for number in range(6)]
    work = "\n\n".join((*long_edits[:3], short := f"{heading.format('short')}\n+sleep(2)", *long_edits[3:]))
    assert short in blind(row(0, "Ship", RULES, work=work), Definition(WRITTEN_RULES, "", 7, 6000)).row.work


def test_work_of_too_many_steps_loses_whole_steps_from_its_middle():
    steps = [f"[ran]\nmake {number:04}".ljust(98, ".") for number in range(1000)]
    shown = blind(row(0, "Ship", RULES, work="\n\n".join(steps)), Definition(WRITTEN_RULES, "", 7, 6000))
    # Each step takes 100 characters with the blank line before it.
    assert shown.shortened and shown.row.work.split("\n\n") == [*steps[:133], "[80100 characters cut]", *steps[-66:]]


def test_the_local_judge_compares_the_prompt_with_descriptions_and_embeds_each_once(bench, monkeypatch):
    embed, texts = local.Encoder.__call__, []
    monkeypatch.setattr(local.Encoder, "__call__", lambda encoder, text: texts.append(text) or embed(encoder, text))
    plain = tuple(Described(f"note{number}.md", entry.about) for number, entry in enumerate(OFFICE))
    prompts = ("Which port does the staging server use?", "Bake a cake for her birthday", "Sing a sea shanty")
    items = [row(n, prompt, plain if n else (*plain, *GARDEN)) for n, prompt in enumerate(prompts)]
    assert [verdict.notes for verdict in bench.ask(items, spec="local", batch_size=1)] == [(1,), (2,), ()]
    assert len(texts) == len(set(texts)) == 7


STAND_IN = """
import json, sys
system = open(sys.argv[sys.argv.index("--system-prompt-file") + 1]).read()
last = json.loads(system.rpartition("\\n\\n")[2])[-1]["name"]
verdicts = [{"row": row["row"], "relevant": [last]} for row in json.load(sys.stdin)]
print(json.dumps({"subtype": "success", "structured_output": {"verdicts": verdicts}}))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for the program is a script")
def test_the_claude_program_gets_a_catalogue_that_no_command_line_could_hold(bench, tmp_path, monkeypatch):
    (tmp_path / "claude").write_text(f"#!{sys.executable}\n{STAND_IN}")
    (tmp_path / "claude").chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", str(tmp_path))
    large = tuple(Described(f"n{number}.md", "word " * 40) for number in range(1200))
    assert len(json.dumps([entry.about for entry in large])) > 131_072
    assert bench.ask([row(0, "hello", large)], spec="claude-cli:sonnet", price=None)[0].notes == (1199,)
