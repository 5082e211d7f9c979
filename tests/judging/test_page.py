"""The labelling page, in Chromium."""

import signal
import socket
import sys
from contextlib import ExitStack

import pytest

from tests.support.catalogues import Told
from tests.support.claude import Chat
from tests.support.raters import answer_rows, catalogue_study, client_of, label_process, saved, serving, stored_choices
from tests.support.studies import frozen_from, remote

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = '<img src=x onerror="window.owned=1"></pre><script>window.owned=1</script>{{7*7}}'
TALL = "\n".join(f'  File "app.py", line {line}, in main' for line in range(150))
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
YES_FIRST, NO, UNSURE = {"answer": "yes", "notes": [0]}, {"answer": "no"}, {"answer": "unsure"}


def study_of(folder, rows=4, prompt="Prompt", notes=("a.md", "b.md"), protocol=""):
    chat = Chat("the-session")
    for number in range(rows):
        chat.fire(f"{prompt} a {number}", *notes).read("/work/a.md")
    return frozen_from(folder, chat, protocol=protocol)


@pytest.fixture
def tab(browser):
    """Opens an address, and waits for its rows. Any error in the page's scripts fails the test."""
    errors = []
    with ExitStack() as stack:

        def open_tab(url, **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.goto(url)
            expect(page.locator("#count")).to_contain_text("answered")
            return page

        yield open_tab
    assert not errors


def press(page, *keys, then):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#count")).to_contain_text(then)


def test_a_person_labels_by_key_goes_back_and_resumes(tmp_path, server, tab):
    study = study_of(tmp_path, 3, HOSTILE, ("a.md", "<b>b.md"))
    study.judge(remote(server))
    with serving(study) as (url, _):
        page = tab(url)
        expect(page.locator("pre")).to_contain_text(HOSTILE)
        press(page, "n", then="Row 2")
        press(page, "b", then="Row 1")
        press(page, "2", "1", "1", "Enter", then="Row 2")
        press(page, "u", then="Row 3")
        assert (page.evaluate("window.owned"), page.locator("img, b").count()) == (None, 0)
    with serving(study) as (url, client):
        page = tab(url)
        expect(page.locator("#count")).to_have_text("Row 3 of 3; 2 answered")
        page.click("#none")
        expect(page.locator("#finish")).to_be_visible()
        assert saved(client) == [{"answer": "yes", "notes": [1]}, UNSURE, NO]
        loaded = page.evaluate("performance.getEntriesByType('resource').map(each => new URL(each.name).hostname)")
        assert set(loaded) == {"127.0.0.1"}
    (measured,) = study.report().agreement
    assert (measured.kind, measured.n, measured.agree, measured.notes.same_set) == ("human", 2, 1, 0)


@pytest.mark.parametrize("pause", [0, 120, 450])
def test_a_double_click_gives_one_answer(tmp_path, tab, pause):
    with serving(study_of(tmp_path)) as (url, client):
        page = tab(url)
        page.hover("#none")
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            page.wait_for_timeout(pause)
        press(page, then="Row 2")
        assert saved(client) == [NO, None, None, None]


def test_a_double_tap_gives_one_answer(tmp_path, tab):
    with serving(study_of(tmp_path)) as (url, client):
        page = tab(url, **PHONE)
        # Some phones count each tap as a first click.
        page.evaluate(
            "async () => { for (const _ of 'ab') { none.click(); await new Promise(go => setTimeout(go, 150)) } }"
        )
        press(page, then="Row 2")
        assert saved(client) == [NO, None, None, None]


@pytest.mark.parametrize("act", ["none.click()", "document.body.dispatchEvent(new KeyboardEvent('keydown', N))"])
def test_a_burst_of_presses_gives_one_answer(tmp_path, tab, act):
    with serving(study_of(tmp_path)) as (url, client):
        page = tab(url)
        page.evaluate(
            "async N => { for (const _ of 'abcdefgh') { " + act + "; await new Promise(go => setTimeout(go, 90)) } }",
            {"key": "n", "bubbles": True},
        )
        press(page, then="Row 2")
        assert saved(client) == [NO, None, None, None]


def test_an_accent_typed_with_a_macs_option_key_is_no_answer(tmp_path, tab):
    option_n = {"key": "Dead", "code": "KeyN", "altKey": True}
    with serving(catalogue_study(tmp_path), question="needed") as (url, client):
        page = tab(url)
        page.keyboard.type("A")
        page.dispatch_event("#search", "keydown", option_n)
        page.keyboard.insert_text("ñadir")
        press(page, "Enter", "Enter", then="Row 2")
        page.dispatch_event("#search", "keydown", option_n)
        press(page, then="Row 3")
        assert [given and given["answer"] for given in saved(client)] == ["yes", "no", None]


def test_enter_saves_the_notes_on_the_screen_whichever_button_had_the_focus(tmp_path, tab):
    with serving(study_of(tmp_path)) as (url, client):
        page = tab(url)
        page.focus("#none")
        press(page, "Enter", then="Row 2")
        press(page, "1", "Enter", then="Row 3")
        page.focus("#none")
        press(page, "1", "Enter", then="Row 4")
        page.focus("#choices input")
        press(page, "Space", "Enter", then="4 answered")
        assert saved(client) == [NO, YES_FIRST, YES_FIRST, YES_FIRST]


@pytest.mark.parametrize("key", ["Enter", "Space", "n"])
def test_a_key_that_is_held_down_answers_one_row(tmp_path, tab, key):
    with serving(study_of(tmp_path)) as (url, client):
        page = tab(url)
        page.focus("#none")
        for _ in range(12):
            page.keyboard.down(key)
            page.wait_for_timeout(50)
            page.focus("#none")
        page.keyboard.up(key)
        press(page, then="Row 2")
        assert saved(client) == [NO, None, None, None]


def test_an_old_tab_cannot_answer_for_a_new_server_until_its_address_is_pasted_in(tmp_path, tab):
    study = study_of(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with serving(study, "ana", port=port) as (url, _):
        page = tab(url)
        press(page, "n", then="Row 2")
    with serving(study, "bo", port=port) as (url, client):
        press(page, "n", then="Row 2")
        expect(page.locator("#problem")).to_contain_text("out of date")
        page.goto(url)
        expect(page.locator("#whose")).to_have_text("Labelling as bo")
        expect(page.locator("#count")).to_have_text("Row 1 of 4; 0 answered")
        press(page, "u", then="Row 2")
        assert saved(client) == [UNSURE, None, None, None]


def test_two_raters_work_at_once_under_their_names_and_a_report_runs_beside_them(tmp_path, tab):
    study = study_of(tmp_path)
    with serving(study, "ana") as (first, _), serving(study, "bo") as (second, _):
        ana = tab(first)
        press(ana, "1", "Enter", then="Row 2")
        bo = tab(second)
        expect(bo.locator("#status")).to_contain_text("Labelling as bo")
        expect(bo.locator("#choices :checked")).to_have_count(0)
        press(bo, "n", then="Row 2 of 4; 1 answered")
        assert [(pass_.name, pass_.verdicts) for pass_ in study.report().passes] == [("ana", 1), ("bo", 1)]
        press(ana, "n", then="Row 3 of 4; 2 answered")


def test_a_second_tab_is_told_of_the_first_tabs_answer_before_it_can_replace_it(tmp_path, tab):
    with serving(study_of(tmp_path)) as (url, client):
        first, second = tab(url), tab(url)
        press(first, "1", "Enter", then="Row 2")
        press(second, "n", then="Row 1 of 4; 1 answered")
        expect(second.locator("#problem")).to_contain_text("another tab")
        expect(second.locator("#saved")).to_have_text("Saved: a.md")
        assert saved(client)[0] == YES_FIRST
        press(second, "n", then="Row 2")
        assert saved(client)[0] == NO


@pytest.mark.skipif(sys.platform == "win32", reason="suspends a process")
def test_a_suspended_or_killed_server_is_named_in_view_with_the_way_on_and_no_answer_is_lost(tmp_path, tab):
    study = study_of(tmp_path, prompt=TALL)
    with label_process(study, "--name", "ana", "--question", "relevance") as (process, url):
        page = tab(url, viewport={"width": 700, "height": 500})
        page.evaluate("scrollTo(0, 2000)")
        process.send_signal(signal.SIGSTOP)
        page.keyboard.press("n")
        expect(page.locator("#problem")).to_contain_text("fg")
        expect(page.locator("#problem")).to_be_in_viewport(ratio=1)
        process.send_signal(signal.SIGCONT)
        press(page, then="Row 2")
        expect(page.locator("#problem")).to_be_hidden()
        with client_of(url) as client:
            assert saved(client) == [NO, None, None, None]
    page.evaluate("scrollTo(0, 2000)")
    page.keyboard.press("u")
    expect(page.locator("#problem")).to_contain_text("not saved")
    expect(page.locator("#problem code")).to_have_text(f"census label --name ana --study {study.path}")
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)
    with serving(study) as (_, client):
        assert saved(client) == [NO, None, None, None]


def test_after_an_extension_only_the_new_rows_are_asked_and_keys_move_among_them(tmp_path, tab):
    study = study_of(tmp_path, 12, protocol="[judge]\nsample = 4")
    with serving(study) as (_, client):
        answer_rows(client, ["no", "unsure", "no", "no"])
        old = client.get("/rows").json()["rows"]
    with serving(study, sample=8) as (url, client):
        assert client.get("/rows").json()["rows"][:4] == old
        page = tab(url)
        press(page, then="Row 5 of 8; 4 answered")
        press(page, "f", then="Row 6")
        press(page, "n", then="Row 7")
        press(page, "s", then="Row 2")
        press(page, "ArrowRight", then="Row 3")
        press(page, "a", then="Row 5")
        press(page, "n", then="Row 7 of 8; 6 answered")


def test_the_page_counts_unsure_rows_and_says_when_they_cancel_the_correction(tmp_path, tab):
    with serving(study_of(tmp_path, 70)) as (url, client):
        answer_rows(client, ["no"] * 2 + ["unsure"] * 6 + ["no"] * 51)
        page = tab(url)
        expect(page.locator("#doubts")).to_contain_text("6 unsure: too many so far")  # Of the 59 rows reached.
        press(page, "u", then="60 answered")
        expect(page.locator("#ending")).to_have_text("You have 7 rows unsure")
        expect(page.locator("#worth")).to_contain_text("cannot correct the judge: 7 of the first 60 rows")
        press(page, "s", then="Row 3")
        press(page, "n", then="Row 4")
        page.keyboard.press("q")
        expect(page.locator("#worth")).to_contain_text("These 54 labels are a random sample")


def test_a_rater_can_finish_at_any_row(tmp_path, tab):
    ended = []
    with serving(study_of(tmp_path), ended=ended) as (url, _):
        page = tab(url)
        press(page, "n", then="Row 2")
        page.click("#stop")
        expect(page.locator("#ending")).to_have_text("You have 3 rows unanswered")
        page.keyboard.press("q")
        expect(page.locator("#ending")).to_contain_text("Finished")
    assert (ended[0].labelled, ended[0].sample) == (1, 4)


def test_every_note_has_a_key_and_keys_work_on_french_and_russian_keyboards(tmp_path, tab):
    with serving(study_of(tmp_path, notes=[f"{number}.md" for number in range(12)])) as (url, client):
        page = tab(url)
        press(page, "0", "d", "Enter", then="Row 2")
        for key, code, then in (("&", "Digit1", "Row 2"), ("Enter", "Enter", "Row 3"), ("т", "KeyN", "Row 4")):
            page.locator("body").dispatch_event("keydown", {"key": key, "code": code})
            press(page, then=then)
        # On a Dvorak keyboard, U lies where F does on an American one.
        page.locator("body").dispatch_event("keydown", {"key": "u", "code": "KeyF"})
        press(page, then="4 answered")
        assert saved(client) == [{"answer": "yes", "notes": [9, 11]}, YES_FIRST, NO, UNSURE]


def test_more_notes_than_keys_are_chosen_by_typing(tmp_path, tab):
    with serving(study_of(tmp_path, notes=[f"note{number}.md" for number in range(40)])) as (url, client):
        page = tab(url)
        press(page, *"note38", "Enter", "Enter", then="Row 2")
        assert saved(client)[0] == {"answer": "yes", "notes": [38]}


def test_keys_scroll_a_long_prompt_in_a_fixed_width_font_and_a_phone_keeps_the_answers_in_view(tmp_path, tab):
    with serving(study_of(tmp_path, prompt=TALL + "x" * 300)) as (url, _):
        page = tab(url)
        page.keyboard.press("PageDown")
        page.wait_for_function("() => scrollY > 300")
        assert "monospace" in page.locator("pre").evaluate("text => getComputedStyle(text).fontFamily")
        phone = tab(url, **PHONE)
        for top in (0, 1200, 99999):
            phone.evaluate(f"scrollTo(0, {top})")
            for shown in ("#choices", "#none", "#unsure", "#whose"):
                expect(phone.locator(shown)).to_be_in_viewport(ratio=1)
        assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_a_question_with_fixed_answers_explains_cannot_tell_and_resumes_as_itself(tmp_path, server, tab):
    chat = Chat()
    for number in range(2):
        chat.fire(f"About a {number}", "a.md").read("/work/a.md", output="Round down.").say("I rounded down.")
    study = frozen_from(tmp_path, chat, evidence=True)
    study.judge(remote(server))
    with serving(study, question="applied") as (url, client):
        page = tab(url)
        expect(page.locator("#guide")).to_contain_text("“cannot tell” is an answer", use_inner_text=True)
        expect(page.locator("#guide")).to_contain_text("Unsure is no answer", use_inner_text=True)
        press(page, "n", "Enter", "3", then="Row 2")
        page.keyboard.press("q")
        expect(page.locator("#resume")).to_contain_text("census label --name ana --question applied")
        assert saved(client) == [{"answer": "cannot tell"}, None]


def test_leaving_a_row_with_an_unsaved_choice_takes_a_second_press_and_no_button_moves_meanwhile(tmp_path, tab):
    chat = Chat()
    for number in range(1, 5):
        chat.fire("Prompt", *(f"{note}.md" for note in range(number)))
    with serving(frozen_from(tmp_path, chat)) as (url, client):
        page = tab(url)
        place = page.locator("#forward").bounding_box()
        press(page, "1", "f", then="Row 1")
        expect(page.locator("#problem")).to_contain_text("not saved")
        assert page.locator("#forward").bounding_box() == place
        page.click("#forward")
        press(page, then="Row 2")
        expect(page.locator("#problem")).to_be_hidden()
        assert page.locator("#forward").bounding_box() == place
        press(page, "1", "Enter", then="Row 3")
        press(page, "b", "1", "q", then="Row 2")
        expect(page.locator("#saved")).to_have_text("Still saved: 0.md")
        assert saved(client) == [None, YES_FIRST, None, None]


def answer_each(page, answers):
    """`answers` holds, for each prompt, the keys to press. The rows come in a seeded order."""
    for number in range(1, len(answers) + 1):
        press(page, *answers[page.locator("pre.prompt").inner_text()], then=f"{number} answered")
        expect(page.locator("#count")).not_to_contain_text(f"Row {number} ")


def test_notes_are_chosen_among_hundreds_by_typing_with_no_sign_of_the_judge_or_of_what_was_in_force(
    tmp_path, server, tab
):
    study = catalogue_study(tmp_path, more_skills=300)
    with serving(study, "bo", question="needed") as (_, client):
        unjudged = client.get("/rows").json()
    study.judge(remote(server))
    with serving(study, "bo", question="needed") as (url, client):
        assert client.get("/rows").json() == unjudged
        assert ({tuple(row) for row in unjudged["rows"]}, unjudged["catalogue_of"]) == (
            {("row", "prompt", "before", "acts")},
            [0] * 3,
        )
        page = tab(url)
        expect(page.locator("#listed")).to_have_text("303 notes")
        # N and U are typed here, and are no commands. Enter on a search with no match saves nothing.
        keys = [*"anadir", "Enter", *"unknown", "Enter", "Escape", *"299 number", "Enter", "Enter"]
        answer_each(page, {"Some totals": keys, "Go on": [*"deck", "Enter", "Enter"], "Now slides": ["Alt+n"]})
        before = saved(client)
    assert stored_choices(study, "bo") == {
        "Some totals": ("yes", ["skill:skill-299", "skill:totals"], []),
        "Go on": ("no", [], []),
        "Now slides": ("no", [], []),
    }
    # The choice of `slides` was set aside, and the rater is not told so.
    with serving(study, "bo") as (_, client):
        assert saved(client) == before


def test_rules_are_marked_by_key_and_by_tap_and_come_back_as_they_were_marked(tmp_path, server, tab):
    study = catalogue_study(tmp_path)
    study.judge(remote(server), question="rules")
    with serving(study, question="rules") as (url, client):
        page = tab(url)
        assert (page.locator("#choices [aria-pressed=true]").count(), page.locator("#choices b").count()) == (0, 0)
        both = [*"tests", "Enter", *"changelog", "Shift+Enter", "Enter"]
        answer_each(page, {"Some totals": both, "Go on": ["Alt+n"], "Now slides": ["Alt+u"]})
        phone = tab(url, **PHONE)
        phone.tap("#settle")
        phone.locator(".rule", has_text="ruff").get_by_text("Broken").tap()
        expect(phone.locator("#save")).to_be_in_viewport(ratio=1)
        phone.tap("#save")
        expect(phone.locator("#ending")).to_have_text("Every row has an answer")
        before = saved(client)
    assert stored_choices(study, "rules-ana") == {
        "Some totals": ("broken", ["changelog.", "tests."], ["changelog."]),
        "Go on": ("none applied", [], []),
        "Now slides": ("broken", ["b>."], ["b>."]),
    }
    with serving(study, question="rules") as (_, client):
        assert saved(client) == before


def test_on_a_phone_the_prompt_is_on_the_first_screen_and_a_text_can_be_folded(tmp_path, tab):
    with serving(catalogue_study(tmp_path, more_skills=300)) as (url, _):
        page = tab(url, **PHONE | {"viewport": {"width": 390, "height": 720}})
        prompt, answers = page.locator("pre.prompt").bounding_box(), page.locator("#answering").bounding_box()
        assert 0 < prompt["y"] < prompt["y"] + prompt["height"] <= answers["y"]
        page.locator("#material summary").first.tap()
        expect(page.locator("pre.prompt")).to_be_hidden()


def test_a_choice_keeps_a_long_list_in_place_and_outlasts_a_reload(tmp_path, tab):
    with serving(catalogue_study(tmp_path, more_skills=300)) as (url, _):
        page = tab(url)
        press(page, *["ArrowDown"] * 30, then="Row 1")
        scrolled = page.evaluate("choices.scrollTop")
        press(page, "Enter", "ArrowDown", "Enter", then="Row 1")
        assert 0 < scrolled <= page.evaluate("choices.scrollTop")
        page.reload()
        expect(page.locator("#choices input:checked")).to_have_count(2)
        expect(page.locator("#saved")).to_contain_text("Not saved yet")


def test_what_is_typed_straight_after_a_save_reaches_the_next_row(tmp_path, tab):
    with serving(catalogue_study(tmp_path, more_skills=300)) as (url, client):
        page = tab(url)
        press(page, "Alt+n", *"deck", then="Row 2")
        expect(page.locator("#search")).to_have_value("deck")
        assert saved(client) == [NO, None, None]


def test_rules_stand_under_their_headings(tmp_path, tab):
    chat = Told(text="# Tests\n\n- Run them\n- Keep them\n\n# Do not\n\n- Push\n").ask("Go").shell("make").say()
    with serving(frozen_from(tmp_path, chat, log=False, evidence=True), question="rules") as (url, _):
        shown = tab(url).locator("#choices h3, #choices bdi").all_inner_texts()
    assert (shown[shown.index("Do not") + 1], len(shown)) == ("Push", 5)
