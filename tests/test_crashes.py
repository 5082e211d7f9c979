"""Each writing command is killed outright at seeded points, just before or after a call that touches the disk.

`make stress` tries 50 points for each command.
"""

import json
import os
import random
import shutil
from functools import partial
from pathlib import Path

import pytest

from census import Study
from census.hooks.install import install, project_data, settings_path, uninstall
from tests.support.catalogues import Told
from tests.support.claude import Chat
from tests.support.forgery import unpacked
from tests.support.kills import in_a_child
from tests.support.studies import WINDOWS, amend, frozen_from, new_study, remote, write_inputs

POINTS = int(os.environ.get("CENSUS_TEST_KILLS", "1"))

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def label_in_the_page(study):
    import httpx2

    def ready(url):
        root, token = url.split("/#")
        with httpx2.Client(base_url=root, headers={"X-Token": token, "Origin": root}) as client:
            for at in range(5):
                client.put(f"/rows/{at}", json={"answer": "no"}).raise_for_status()
            client.post("/finish")

    study.label("bo", ready)


@pytest.mark.parametrize(
    "command",
    ["init", "freeze", "judge", "batches", "rejudge", "sheet", "import", "label", "join", "report", "bundle", "run"],
)
def test_a_killed_command_leaves_a_study_that_verifies_and_ends_with_the_same_estimates(
    tmp_path, server, monkeypatch, command
):
    monkeypatch.setattr("judging.sending.SETTLING", 0)
    inputs, options = write_inputs(tmp_path), remote(server, concurrency=1, batch_api=command == "batches")
    (tmp_path / "labels.csv").write_text("id,relevant\nsession-late-1-1,yes\nsession-late-1-2,no\n")
    steps = {
        "init": lambda study: study.init(),
        "freeze": lambda study: study.freeze(*inputs),
        "judge": lambda study: study.judge(options),
        "sheet": lambda study: study.export_labels(),
        "rejudge": lambda study: study.rejudge(options),
        "import": lambda study: study.import_labels(tmp_path / "labels.csv", by="human", name="ana"),
        **({"label": label_in_the_page} if command == "label" else {}),
        "join": lambda study: study.join(),
        "report": lambda study: study.report(),
        "bundle": lambda study: study.bundle(study.path / "out.zip"),
    }
    at = list(steps).index({"batches": "judge", "run": "freeze"}.get(command, command))

    def doomed(study):
        reporting = {"run": partial(study.run, *inputs, options), "report": partial(study.report)}
        reporting["bundle"] = partial(study.bundle, study.path / "out.zip")
        return reporting.get(command, lambda: list(steps.values())[at](study))

    start = new_study(tmp_path / "start", WINDOWS)
    for step in list(steps.values())[:at]:
        step(start)

    def copy(name):
        return Study(shutil.copytree(start.path, tmp_path / name))

    def finish(study):
        for step in list(steps.values())[at:]:
            step(study)
        results = study.report()
        assert Study(study.path / "out.zip").verify().differences == study.verify().differences == []
        return results.estimates, results.agreement

    wanted, counting = finish(copy("whole")), copy("counting")
    points = range(1, in_a_child(doomed(counting)) + 1)
    killed = 0
    for point in random.Random(command).sample(points, min(POINTS, len(points))):
        study = copy(f"killed-{point}")
        server.batches.clear()
        killed += in_a_child(doomed(study), point) is None
        assert study.verify().differences == []
        assert finish(study) == wanted
        assert len(server.batches) <= 2  # One for the pass, and one for its re-judge.
        shutil.rmtree(study.path)
    assert killed >= 0.9 * min(POINTS, len(points))
    print(f"{command}: killed at {killed} of {len(points)} points")


@pytest.mark.parametrize("command", ["next day", "other studies", "catalogue", "changed protocol", "of 1.0.0"])
def test_a_killed_freeze_or_change_of_protocol_can_be_repeated_and_gives_the_same_rows(tmp_path, command):
    chats = [Told(name).ask("totals please").logged("totals please", "a.md").read("/work/a.md") for name in "abc"]
    start = frozen_from(tmp_path, *chats[:2], evidence=True, catalogue=command == "catalogue")
    if command == "of 1.0.0":
        start = unpacked(Path(__file__).with_name("fixtures") / "format-1/study.zip", tmp_path / "first")
    chats[1].fire("and more", "b.md").say()
    grown = frozen_from(tmp_path / "grown", *chats)
    others = [grown.path, frozen_from(tmp_path / "other", Chat("d").fire("go", "a.md").say()).path]
    if command == "changed protocol":
        amend(start, "[join]\nhorizon = 'turn'\n[privacy]\nprompts = ['salary']")

    def doomed(study):
        if command == "other studies":
            study.freeze(others)
        elif command != "changed protocol":
            study.freeze(tmp_path / "grown/log.jsonl", tmp_path / "grown/transcripts", evidence=True)
        study.join()

    def copy(name):
        return Study(shutil.copytree(start.path, tmp_path / name))

    def finish(study):
        doomed(study)
        assert study.verify().differences == []
        assert b"/study.toml" in (study.path / ".gitignore").read_bytes()
        return study.export(), [entry.step for entry in study.state().files.entries]

    wanted, counting = finish(copy("whole")), copy("counting")
    points = range(1, in_a_child(lambda: doomed(counting)) + 1)
    for point in random.Random(command).sample(points, min(2 * POINTS, len(points))):
        study = copy(f"killed-{point}")
        assert in_a_child(lambda study=study: doomed(study), point) is None
        assert study.verify().differences == []
        assert finish(study) == wanted
        shutil.rmtree(study.path)


@pytest.mark.parametrize("command", [install, uninstall])
def test_a_killed_install_or_uninstall_leaves_whole_settings_that_can_still_be_restored(tmp_path, command):
    original = b'{"model":   "opus"}'

    def project(name):
        (tmp_path / name / ".claude").mkdir(parents=True)
        settings_path(store := project_data(tmp_path / name)).write_bytes(original)
        if command is uninstall:
            install(store)
        return store

    counting = project("counting")
    points = range(1, in_a_child(lambda: command(counting)) + 1)
    for point in random.Random(7).sample(points, min(POINTS, len(points))):
        store = project(f"killed-{point}")
        assert in_a_child(lambda store=store: command(store), point) is None
        assert json.loads(settings_path(store).read_bytes())["model"] == "opus"
        install(store)
        uninstall(store)
        assert settings_path(store).read_bytes() == original
