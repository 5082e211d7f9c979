"""A rater at the labelling page, and at a sheet."""

import csv
import io
import queue
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import httpx2

from census.population.items import applicable
from census.steps.agree import side_of
from tests.support.catalogues import Told
from tests.support.studies import frozen_from

RULES = "# Shop\n\n- Always run the tests.\n- Write the changelog.\n- Format with <b>ruff</b>.\n"


def catalogue_study(folder, more_skills=0):
    """Three prompts. The skill `slides` is in force only at the last, "Now slides"."""
    skills = {f"skill-{number}": f"Job number {number}" for number in range(more_skills)}
    skills["totals"] = "Añadir up an invoice"
    first = Told("a", skills=skills, text=RULES).ask("Some totals").loads("totals").say("I ran the tests.")
    first.ask("Go on").say("I did not changelog it.")
    second = Told("b", 1, skills=skills | {"slides": "Make a deck"}, text=RULES).ask("Now slides").say("Done.")
    return frozen_from(folder, first, second, log=False, evidence=True)


def stored_choices(study, name):
    """By prompt, a pass's answer, and the ends of the names or the texts of the rules that it chose or found broken."""
    state = study.state()
    pass_ = state.named_pass(name)
    question = pass_.definition.question
    items = (item for item in applicable(state, question).items if pass_.verdict(item.id, item.seal))
    sides = {item.prompt: side_of(item, pass_.verdicts[item.id], question, None) for item in items}
    return {
        prompt: (side.answer, sorted(map(_ending, side.notes)), sorted(map(_ending, side.broken or ())))
        for prompt, side in sides.items()
    }


def _ending(name):
    return name.split()[-1].rpartition("/")[2]


@contextmanager
def client_of(url):
    root, token = url.split("/#")
    with httpx2.Client(base_url=root, headers={"X-Token": token, "Origin": root}) as client:
        yield client


@contextmanager
def serving(study, name="ana", ended=None, **options):
    """Yields the page's address and a client of its server. What `label` returns is added to `ended`."""
    urls, ended = queue.Queue(), [] if ended is None else ended

    def serve():
        try:
            ended.append(study.label(name, urls.put, **options))
        except Exception as error:
            urls.put(error)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    if isinstance(url := urls.get(timeout=60), Exception):
        raise url
    with client_of(url) as client:
        try:
            yield url, client
        finally:
            with suppress(httpx2.TransportError):  # The test may have finished the page itself.
                client.post("/finish")
    thread.join(60)
    assert ended


@contextmanager
def label_process(study, *flags):
    """Yields `census label` as a process of its own, and its page's address."""
    command = [sys.executable, "-m", "census", "label", "--no-browser", "--study", study.path, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def saved(client):
    return client.get("/rows").json()["given"]


def answer_rows(client, answers, start=0):
    for at, answer in enumerate(answers, start):
        assert client.put(f"/rows/{at}", json={"answer": answer}).status_code == 204


def sheet(study, **options):
    return list(csv.DictReader(io.StringIO(study.export_labels(**options).decode("utf-8-sig"))))


def hand_in_sheet(study, rows, name="ana", by="human", **options):
    """`rows` are dictionaries, as `sheet` gives them."""
    path = study.path.parent / "filled.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return study.import_labels(path, by=by, name=name, **options)
