import queue
import threading
from contextlib import contextmanager

import httpx2
import pytest

from tests.support.claude import Chat
from tests.support.studies import frozen_from, remote

HOSTILE = '<img src=x onerror="window.owned=1"></pre><script>window.owned=1</script>{{7*7}}'


@pytest.fixture
def study(tmp_path, server):
    chat = Chat("the-session")
    for number in range(3):
        chat.fire(f"{HOSTILE} a {number}", "a.md", "<b>b.md").read("/work/a.md")
    made = frozen_from(tmp_path, chat, protocol="[windows]\nquince = { from = 2026-01-01 }")
    made.judge(remote(server))
    return made


@contextmanager
def serving(study, name="ana"):
    urls, ended = queue.Queue(), []
    thread = threading.Thread(target=lambda: ended.append(study.label(name, urls.put)), daemon=True)
    thread.start()
    url = urls.get(timeout=60)
    root, token = url.split("/#")
    with httpx2.Client(base_url=root, headers={"X-Token": token, "Origin": root}) as client:
        yield url, client
        client.post("/finish")
    thread.join(60)
    assert ended


def test_a_person_labels_by_key_goes_back_and_resumes(study, browser):
    from playwright.sync_api import expect

    page, hosts = browser.new_page(), set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2].split(":")[0]))
    with serving(study) as (url, _):
        page.goto(url)
        expect(page.locator("pre")).to_contain_text(HOSTILE)
        for keys, count in (("n", "Row 2"), ("b", "Row 1"), (["2", "1", "1", "Enter"], "Row 2"), ("u", "Row 3")):
            for key in keys:
                page.keyboard.press(key)
            expect(page.locator("#count")).to_contain_text(count)
        assert (page.evaluate("window.owned"), page.locator("img, b").count()) == (None, 0)
        assert study.status().passes[1].verdicts == 2
    page.keyboard.press("n")
    expect(page.locator("#problem")).to_contain_text("not saved")
    with serving(study) as (url, client):
        page.goto(url)
        expect(page.locator("#count")).to_have_text("Row 3 of 3; 2 answered")
        page.click("#none")
        expect(page.locator("#finish")).to_be_visible()
        assert client.get("/rows").json()["given"] == [
            {"answer": "yes", "notes": [1]},
            {"answer": "unsure"},
            {"answer": "no"},
        ]
    assert hosts == {"127.0.0.1"}
    (found,) = study.report().agreement
    assert (found.kind, found.n, found.agree, found.notes.same_set) == ("human", 2, 1, 0)


def test_the_browser_is_sent_nothing_but_blind_rows_and_its_own_raters_answers(study):
    with serving(study, "ana") as (_, client):
        client.put("/rows/0", json={"answer": "no"})
    with serving(study, "bo") as (_, client):
        sent = client.get("/rows")
    assert sent.json()["given"] == [None] * 3
    assert {tuple(row) for row in sent.json()["rows"]} == {("row", "prompt", "notes")}
    assert not [word for word in ("quince", "the-session", "2026", "stem") if word in sent.text]


def test_only_the_page_itself_is_answered(study):
    with serving(study) as (_, client):
        for headers in ({"X-Token": "guess"}, {"Host": "evil.example"}, {"Origin": "http://evil.example"}):
            assert client.get("/rows", headers=headers).status_code == 403
            assert client.put("/rows/0", json={"answer": "no"}, headers=headers).status_code == 403
        for at, body in ((0, {"answer": "yes"}), (0, {"answer": "yes", "notes": [2]}), (3, {"answer": "no"}), (0, [])):
            assert client.put(f"/rows/{at}", json=body).status_code == 400
        assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    assert study.status().passes[1].verdicts == 0
