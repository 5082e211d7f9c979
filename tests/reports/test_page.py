"""The way from a count to its rows, in a browser."""

import re
import shlex

import pytest

from tests.support.claude import Chat
from tests.support.judge_server import JudgeServer
from tests.support.reports import linked_counts, rows_data, sessions, text
from tests.support.studies import frozen_from, remote

HOSTILE = (
    "</script><script>window.owned=1</script><!-- <img src=x onerror=window.owned=2> {{ 7*7 }} &amp; \u202e\x1b[2J"
)
SHOWN = HOSTILE.replace("\u202e", "\\u202e").replace("\x1b", "\\x1b")
NOTE = "<b onmouseover=window.owned=3>'$(rm x)\"" + "long" * 30 + ".md"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Of 16 sessions' four firings, one is read, two name a relevant note that is never seen, and one is irrelevant."""

    def play(chat, number):
        chat.fire(f"read {number}", "a.md").wait(seconds=200).read("/work/a.md").say()
        chat.fire(f"miss {number}\n{HOSTILE}", NOTE).say().fire(f"miss again {number}", NOTE).say().fire(
            "other", "z.md"
        )

    secret = Chat("secret-session").fire("the SALARIES", "payroll.md").say()
    server = JudgeServer()
    server.decide = lambda row: {"relevant": [] if row["prompt"] == "other" else row["notes"], "reason": HOSTILE}
    protocol = "[privacy]\nprompts = ['salaries']\n"
    made = frozen_from(tmp_path_factory.mktemp("page"), *sessions(16, play), secret, protocol=protocol)
    made.judge(remote(server))
    made.report()
    server.close()
    return made


@pytest.fixture
def page(browser, study):
    page, problems = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.endswith("report.html") or problems.append(request.url))
    page.goto((study.path / "reports/report.html").as_uri())
    yield page
    assert (problems, page.evaluate("window.owned")) == ([], None)
    page.close()


def open_rows(page, link):
    link.click()
    page.wait_for_selector("dialog[open] .card")
    return page.locator(".card")


def test_a_count_in_the_funnel_leads_to_its_rows_with_hostile_text_as_text(page):
    cards = open_rows(page, page.locator("[id^=figure-funnel] a", has_text="−32"))
    assert (page.inner_text("#rows-title"), cards.count()) == ("32 firings", 32)
    card = cards.nth(1)
    assert card.locator(".prompt").text_content() == f"miss 15\n{SHOWN}"
    assert card.locator(".reason").text_content() == f"The judge: {SHOWN}"
    assert (card.locator(".name").text_content(), card.locator(".fate").text_content()) == (NOTE, "relevant; not seen")
    assert page.evaluate("document.querySelector('dialog .body').scrollWidth") <= 390


def test_a_row_says_how_and_when_its_note_was_opened(page):
    cards = open_rows(page, page.locator("#notes a", has_text="a.md"))
    assert cards.first.locator(".fate").text_content() == "relevant; opened with the Read tool, 3 min later"


def test_rows_can_be_searched_filtered_and_paged(page):
    cards = open_rows(page, page.locator("[id^=figure-funnel] a").first)
    assert cards.count() == 50
    page.click("#rows-more")
    assert (cards.count(), page.is_hidden("#rows-more")) == (65, True)
    page.select_option("#rows-filter", "nothing relevant")
    assert cards.locator(".prompt").all_text_contents() == ["other"] * 16
    page.select_option("#rows-filter", "")
    page.fill("#rows-search", "AGAIN day-12-")
    assert cards.locator(".prompt").all_text_contents() == ["miss again 12"]
    assert page.inner_text("#rows-status").startswith("Showing 1 of 1 that match, of 65")


def test_back_and_escape_close_the_rows_and_the_same_count_opens_again(page):
    link = page.locator("#fixes .problem a").first
    for leave in (page.go_back, lambda: page.keyboard.press("Escape"), lambda: page.click("#rows-close")):
        assert open_rows(page, link).count() == 32
        leave()
        page.wait_for_function("() => !location.hash && !document.querySelector('dialog').open")


def test_the_command_beside_the_rows_survives_a_shell_and_names_its_study(page, study):
    open_rows(page, page.locator("#fixes .problem a").first)
    wanted = ["census", "export", "--where", "human and not undelivered and relevant and not seen", "--note", NOTE]
    assert shlex.split(page.text_content("#rows-command")) == [*wanted, "--study", str(study.path)]


def test_a_withheld_row_is_counted_and_shows_no_text(page, study):
    cards = open_rows(page, page.locator("[id^=figure-funnel] a", has_text="−1").last)
    assert "its text is withheld" in cards.first.inner_text()
    assert [word for word in ("SALARIES", "secret-session") if word in text(study, "report.html")] == []
    assert "payroll" not in str(rows_data(study)["cards"])


def test_on_a_phone_no_table_runs_off_the_screen_and_each_number_has_its_columns_name(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.querySelectorAll('.scroll')].filter(one => one.scrollWidth > 390).length") == 0
    cell = page.locator("#rates td").first
    assert cell.evaluate("cell => getComputedStyle(cell, '::before').content") == '"Count"'


def test_closing_the_rows_keeps_the_place_and_the_focus(page):
    link = page.locator("#notes a", has_text="a.md")
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    open_rows(page, link)
    page.keyboard.press("Escape")
    page.wait_for_function("() => !location.hash")
    assert (page.evaluate("scrollY"), page.evaluate("document.activeElement.textContent")) == (place, "a.md")


def test_the_public_page_needs_no_other_file_and_says_how_to_verify_it(study):
    page = text(study, "public.html")
    assert re.findall(r'(?:href|src)="(?!#)', page) == []
    assert ("census verify BUNDLE.zip" in page, study.report().head in page) == (True, True)


def test_dark_mode_reaches_the_figures_and_print_stays_light(page):
    colours = "[getComputedStyle(document.body).color, getComputedStyle(document.querySelector('svg .fill-text')).fill]"
    light = page.evaluate(colours)
    page.emulate_media(color_scheme="dark")
    dark = page.evaluate(colours)
    page.emulate_media(media="print")
    assert (dark[0] == dark[1], dark == light, page.evaluate(colours)) == (True, False, light)


def test_a_large_study_holds_the_newest_rows_of_each_count_and_says_so(judged, browser, monkeypatch):
    monkeypatch.setattr("census.steps.row_cards.MOST_CARDS", 79)
    monkeypatch.setattr("census.steps.row_cards._LIMITS", (79, 5))
    judged.report()
    assert [shown for shown, behind in linked_counts(judged) if shown != behind["total"]] == []
    page = browser.new_page()
    page.goto((judged.path / "reports/report.html").as_uri())
    cards = open_rows(page, page.locator("[id^=figure-funnel] a").first)
    newest = [row.prompt for row in judged.export("human")[::-1][:5]]
    assert cards.locator(".prompt").all_text_contents() == newest
    assert page.inner_text("#rows-left-out").startswith("This page holds the newest 5 of these 60")
