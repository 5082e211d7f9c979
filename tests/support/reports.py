"""Reads a study's report as a person or a script would, and makes small studies with known verdicts."""

import html
import json
import re
from datetime import timedelta

from tests.support.claude import START, Chat


def text(study, name):
    return (study.path / "reports" / name).read_text(encoding="utf-8")


def first_screen(study, page="report.html"):
    markup = text(study, page).partition('<div class="opening">')[2].partition("<nav")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", re.sub(r"</?a\b[^>]*>", "", markup))).split())


def rows_data(study):
    return json.loads(re.search(r'id="rows-data">(.*?)</script>', text(study, "report.html"), re.DOTALL)[1])


def linked_counts(study):
    """Each number on the page that is a link, with the page's entry for its rows."""
    counts = rows_data(study)["counts"]
    links = re.findall(r'<a href="#rows-(\d+)">(?:<rect[^>]*><text[^>]*>)?−?([\d,]+)<', text(study, "report.html"))
    return [(int(shown.replace(",", "")), counts[int(number)]) for number, shown in links]


def sessions(count, play, first_day=0):
    """One session a day. `play(chat, number)` writes its turns."""
    chats = [Chat(f"day-{day}-", START + timedelta(days=day)) for day in range(first_day, first_day + count)]
    for number, chat in enumerate(chats):
        play(chat, number)
        chat.say()
    return chats


def import_answers(study, answers, name, by="human"):
    """Answers on relevance, by the ids of the log."""
    file = study.path.parent / "answers.csv"
    file.write_text("id,answer\n" + "".join(f"{row},{answer}\n" for row, answer in answers.items()), encoding="utf-8")
    study.import_labels(file, by=by, name=name)
