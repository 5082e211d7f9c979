"""The first screen and the terminal. The test judge finds a note relevant where its stem is a word of the prompt."""

import pytest

from tests.support.reports import first_screen, sessions, text
from tests.support.studies import census, frozen_from, remote


def reported(folder, server, chats, protocol=""):
    study = frozen_from(folder, *chats, protocol=protocol)
    study.judge(remote(server))
    study.report()
    return study


def reads_one_in_four(chat, number):
    chat.fire("use a", "a.md").read("/work/a.md").say()
    chat.fire("use b", "b.md").say().fire("b again", "b.md").say().fire("use c", "c.md")


def test_the_headline_counts_the_firings_whose_text_was_seen_and_ranks_the_notes(tmp_path, server):
    said = first_screen(reported(tmp_path, server, sessions(16, reads_one_in_four)))
    assert "25% of firings ended with the right text in front of the model (16 of 64)." in said
    assert "getting the text seen: where a relevant note was named, its text was seen in 25% (16 of 64)" in said
    assert said.index("b.md relevant and never seen in 32 of 32") < said.index("c.md relevant and never seen in 16 of")
    assert "a.md" not in said
    assert 'census export --where "human and not undelivered and relevant and not seen" --note b.md' in said


def test_a_note_that_is_still_in_the_conversation_is_not_blamed_for_going_unopened(tmp_path, server):
    def reads_once(chat, number):
        chat.fire("use a", "a.md").read("/work/a.md").say().fire("a again", "a.md").say().fire("other", "a.md")

    said = first_screen(reported(tmp_path, server, sessions(16, reads_once)))
    assert "67% of firings ended with the right text" in said
    assert "The weakest measured link is naming a relevant note" in said


def test_with_no_verdicts_nothing_is_ranked_and_the_next_step_is_named(tmp_path):
    study = frozen_from(tmp_path, *sessions(16, reads_one_in_four))
    study.report()
    said = first_screen(study)
    assert "Not measured yet: no judge" in said
    assert ("opened after 16 of 64 firings" in said, "census judge" in said) == (True, True)
    assert ("weakest" in said, "Fix first" in said, "%" in said) == (False, False, False)


def test_two_sessions_are_too_few_to_tell(tmp_path, server):
    said = first_screen(reported(tmp_path, server, sessions(2, reads_one_in_four)))
    assert "Too few to tell. So far, 2 of 8 firings" in said
    assert ("too early to say which link" in said, "weakest" in said, "%" in said) == (True, False, False)


def test_windows_that_hold_no_firing_are_named_as_the_cause(tmp_path):
    study = frozen_from(tmp_path, *sessions(2, reads_one_in_four), protocol="[windows]\nlater = { from = 2027-01-01 }")
    study.report()
    said = first_screen(study)
    assert ("the windows hold none of the 8 firings" in said, "census judge" in said) == (True, False)


WINDOWS = "[windows]\nold = { to = 2026-03-31 }\nnew = { from = 2026-04-01 }\n"


def reads_all(chat, number):
    for name in "abcd":
        chat.fire(f"use {name}", f"{name}.md").read(f"/work/{name}.md").say()


@pytest.mark.parametrize(
    ("later_sessions", "period", "headline", "change"),
    [
        (2, "The window 'old'", "25% of firings", "there are too few sessions to tell whether anything changed"),
        (16, "The window 'new'", "100% of firings", "relevant notes seen rose by 75.0 points"),
    ],
)
def test_a_new_window_takes_the_headline_only_once_it_is_large(
    tmp_path, server, later_sessions, period, headline, change
):
    chats = [*sessions(16, reads_one_in_four), *sessions(later_sessions, reads_all, first_day=40)]
    said = first_screen(reported(tmp_path, server, chats, WINDOWS))
    assert said.startswith(period)
    assert (headline in said, f"From 'old' to 'new', {change}" in said) == (True, True)


def test_the_public_page_gives_the_same_answer_and_says_that_names_are_withheld(tmp_path, server):
    study = reported(tmp_path, server, sessions(16, reads_one_in_four))
    public = text(study, "public.html")
    assert "(16 of 64)" in first_screen(study, "public.html")
    assert "Names are withheld" in public
    assert [word for word in ("b.md", "b again", "day-3", "<script", 'href="#rows-') if word in public] == []


def test_the_terminal_is_brief_and_gives_the_tables_on_request(tmp_path, server):
    study = reported(tmp_path, server, sessions(16, reads_one_in_four))
    brief, whole = (census("report", *flags, "--study", study.path) for flags in ((), ("--tables",)))
    assert len(brief.stdout.splitlines()) <= 25
    assert f'not seen" --note b.md --study {study.path}' in brief.stdout
    assert ("(16 of 64)" in brief.stdout, "Wilson" in brief.stdout, "Wilson" in whole.stdout) == (True, False, True)
    assert brief.stderr.splitlines()[-1].startswith("Next: census label")


def test_results_print_briefly_and_come_as_a_table_and_a_frame(judged):
    results = judged.report()
    assert len(repr(results).splitlines()) < 10
    assert "<td>12/40</td>" in results._repr_html_()
    frame = results.to_polars()
    assert frame.filter(id="relevant_opened_any", window="late").select("k", "n", "value").row(0) == (15, 40, 0.375)
