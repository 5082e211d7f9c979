"""The parts of the commands that messages suggest, in a form that can be pasted. Help loads this, so it stays light."""

from pathlib import Path

from frozen.plain import shell_word


def question_flag(question: str) -> str:
    """Nothing for the default question."""
    return "" if question == "relevance" else f" --question {question}"


def study_flag(folder: Path) -> str:
    """Nothing for the study that a command finds by itself."""
    from census.protocol.scaffold import default_folder

    return "" if folder == default_folder() else f" --study {shell_word(folder)}"


def label_command(name: str, question: str, *, trial: bool = False, port: int = 0) -> str:
    flags = question_flag(question) + " --trial" * trial + f" --port {port}" * bool(port)
    return f"census label --name {name}{flags}"
