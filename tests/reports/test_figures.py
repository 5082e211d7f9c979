"""What the figures show, read from their SVG files."""

import re
from xml.etree import ElementTree

from frozen.arms import assign
from frozen.records import sha256
from tests.support.reports import first_screen, sessions, text
from tests.support.studies import frozen_from, remote


def labels(study, name):
    drawing = ElementTree.fromstring(text(study, f"figures/{name}.svg"))
    return [element.text for element in drawing.iter("{http://www.w3.org/2000/svg}text")]


def counts_in(study, name):
    return [int(label.replace("−", "-")) for label in labels(study, name) if re.fullmatch(r"−?\d+", label)]


def test_each_window_has_a_funnel_that_names_it_and_adds_up(judged):
    judged.report()
    assert labels(judged, "funnel-late")[0].startswith("The window 'late'")
    assert counts_in(judged, "funnel-late") == [60, 60, 40, -20, 12, -28]
    assert labels(judged, "funnel-early")[0].startswith("The window 'early'")
    assert counts_in(judged, "funnel-early") == [20, 14, -6, 14, 10, -4, -10]
    assert labels(judged, "funnel-early").count("not measured") == 2  # Its transcripts are gone, so none is shown as 0.
    assert "2026-04-01: 'late' begins" in labels(judged, "weekly")


def test_six_windows_with_long_names_are_all_drawn_and_can_be_told_apart(tmp_path, server):
    names = [f"the hook with its index of notes, version {number}" for number in range(6)]
    days = [f"2026-03-{2 + number:02}" for number in range(6)]
    windows = "".join(f'"{name}" = {{ from = {day}, to = {day} }}\n' for name, day in zip(names, days, strict=True))
    chats = sessions(6, lambda chat, number: chat.fire("use a", "a.md").say().fire("other", "a.md"))
    study = frozen_from(tmp_path, *chats, protocol=f"[windows]\n{windows}")
    study.run(options=remote(server))
    drawn = labels(study, "estimates")
    panel = drawn[drawn.index("A relevant note was named") + 1 :]
    assert panel[:12] == [label for number in "123456" for label in (number, "50.0%")]
    assert [label for label in drawn if label in names] == names


def test_an_experiment_leads_with_its_finding_and_a_figure_of_the_arms(tmp_path):
    arms, answers, note = ["names", "holdout"], [], sha256(b"A rule.")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / note).write_bytes(b"A rule.")

    def play(chat, number):
        arm = assign(7, chat.session, arms)
        chat.prompt("use a").logged(
            "use a", "a.md", id=f"f{number}", arm=arm, arms=arms, arm_seed=7, note_hashes=[note]
        )
        answers.append((f"f{number}", arm, (number % 10 == 0) == (arm == "holdout")))

    study = frozen_from(tmp_path, *sessions(80, play), evidence=True)
    sheets = {
        "relevance": [f"{row},yes" for row, _, _ in answers],
        "applied": [f"{row},{'followed' if followed else 'not followed'}" for row, _, followed in answers],
    }
    for question, lines in sheets.items():
        (tmp_path / "sheet.csv").write_text("\n".join(["id,answer", *lines]))
        study.import_labels(tmp_path / "sheet.csv", by="model", name="judge", question=question)
    study.report()
    said = first_screen(study)
    assert "By the judge's verdicts, notes were applied less often with holdout than with names." in said
    assert "holdout gives nothing" in said
    for arm in arms:
        followed = [followed for _, own, followed in answers if own == arm]
        assert f"{arm} {sum(followed) / len(followed):.1%}" in said
    holdouts = sum(arm == "holdout" for _, arm, _ in answers)
    assert counts_in(study, "funnel-all")[:3] == [80, 80 - holdouts, -holdouts]
