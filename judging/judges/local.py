"""`local`: a sentence model that compares a prompt with each note's name, or with its description in a catalogue.

It screens; it does not understand. Its libraries are loaded only when there is something to compare.
"""

from __future__ import annotations

import logging
import re
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from frozen.catalogue import SKILL_PREFIX, Described
from frozen.errors import InputError
from frozen.passes import SCREENING_LIMIT
from frozen.store import measure
from judging.blind import BlindRow
from judging.judges.interface import Judge, JudgeSettings, NotInstalled, RawReply, Readiness, Request

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_THRESHOLD = 0.3
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MAX_TOKENS = 256
_PROMPTS_REMEMBERED = 4096
_MOST_FROM_A_CATALOGUE = 3
"""Among hundreds of descriptions many pass any threshold by chance, and a prompt seldom needs more than a few."""
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


def words_of(note: str) -> str:
    return " ".join(re.sub(r"\.\w{1,8}$|[\W_]+|(?<=[a-z])(?=[A-Z])", " ", note).split())


def _missing_libraries() -> list[str]:
    return [name for name in _LIBRARIES if find_spec(name) is None]


class Encoder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError as error:  # As on Windows without the C++ runtime.
            raise NotInstalled(f"The local judge cannot load its libraries ({error}). Install them again.") from None

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # So that the scores do not depend on the number of cores.
        options.log_severity_level = 3
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer)).compile()
            self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Neither library has a narrower class for a bad file.
            raise InputError(f"Cannot load the model in {tokenizer.parent} ({error}). Download it again.") from None
        self._limit = tokenizers.Truncation(_MAX_TOKENS)
        self._inputs = [argument.name for argument in self._session.get_inputs()]

    def __call__(self, text: str) -> NDArray[np.float32]:
        """One text at a time: a quantized model's output varies with the rest of a batch."""
        import numpy as np

        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=self._limit).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        vector: NDArray[np.float32] = output.mean(axis=0) if output.ndim == 2 else output
        return vector / (np.linalg.norm(vector) or np.float32(1))


class LocalJudge(Judge):
    concurrency = 1
    screening = True

    def __init__(self, settings: JudgeSettings) -> None:
        model, threshold = settings.model, settings.threshold
        if settings.base_url:
            raise InputError("The local judge has no URL. Name a remote one with --judge, or leave out --base-url.")
        self._model = model or DEFAULT_MODEL
        self._folder = Path(model).expanduser() if model else None
        if self._folder and not self._folder.is_dir():
            if not _HUB_NAME.fullmatch(model):
                raise InputError(f"local:{model} is neither a folder nor a Hugging Face name such as {DEFAULT_MODEL}.")
            self._folder = None
        self._threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        self._note_vectors: dict[str, NDArray[np.float32]] = {}
        self._catalogues: dict[str, tuple[list[str], NDArray[np.float32]]] = {}
        # Notes recur all through a pass. Prompts seldom do, and all their vectors would fill the memory.
        self._prompt_vector = lru_cache(_PROMPTS_REMEMBERED)(self._embed)
        if self._folder:
            self.name = f"local:{self._version}"
        else:
            self.name = "local" if self._model == DEFAULT_MODEL else f"local:{self._model}"

    @staticmethod
    def readiness() -> Readiness:
        if missing := _missing_libraries():
            return Readiness(False, f"needs {' and '.join(missing)}, not installed")
        return Readiness(True, "ready; nothing leaves the machine; for screening only")

    @cached_property
    def _files(self) -> tuple[Path, Path]:
        if self._folder is None:
            return _from_hub(self._model)
        weights = next((self._folder / name for name in _WEIGHTS if (self._folder / name).is_file()), None)
        if weights is None or not (self._folder / _TOKENIZER).is_file():
            raise InputError(f"{self._folder} holds no sentence model. It needs {_TOKENIZER} and {_WEIGHTS[-1]}.")
        return weights, self._folder / _TOKENIZER

    @cached_property
    def _version(self) -> str:
        return f"{'folder' if self._folder else self._model}@{measure(self._files[0]).sha256[:12]}"

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(*self._files)

    def prepare(self) -> list[str]:
        if missing := _missing_libraries():
            raise NotInstalled(
                f"The local judge is an optional extra, and lacks {' and '.join(missing)}. Install blind-census with "
                "[local] after its name or folder, or name another judge with --judge."
            )
        self._prompt_vector("")
        remark = "The local judge only screens: it compares words, and its rates are not fit to publish alone."
        return [f"{remark} {SCREENING_LIMIT}" if self.name == "local" else remark]

    def body(self, request: Request) -> dict[str, Any]:
        catalogue = {"catalogue": msgspec.json.decode(request.catalogue)} if request.catalogue else {}
        return {
            "model": self.name,
            "threshold": self._threshold,
            **catalogue,
            "rows": msgspec.json.decode(request.user),
        }

    def _embed(self, text: str) -> NDArray[np.float32]:
        return self._encoder(text)

    def _note_vector(self, text: str) -> NDArray[np.float32]:
        if text not in self._note_vectors:
            self._note_vectors[text] = self._embed(text)
        return self._note_vectors[text]

    def _catalogue(self, catalogue: str) -> tuple[list[str], NDArray[np.float32]]:
        """The names, and a matrix with a row for each entry."""
        import numpy as np

        if catalogue not in self._catalogues:
            entries = msgspec.json.decode(catalogue, type=list[Described])
            texts = (f"{words_of(entry.name.removeprefix(SKILL_PREFIX))}. {entry.about}" for entry in entries)
            self._catalogues[catalogue] = [entry.name for entry in entries], np.array([*map(self._note_vector, texts)])
        return self._catalogues[catalogue]

    def _scores(self, row: BlindRow, catalogue: str) -> dict[str, float]:
        prompt = self._prompt_vector(row.prompt or "")
        if not catalogue:
            return {note: float(prompt @ self._note_vector(words_of(note))) for note in row.notes or ()}
        names, vectors = self._catalogue(catalogue)
        if not names:
            return {}
        scores = vectors @ prompt
        return {names[at]: float(scores[at]) for at in (-scores).argsort(kind="stable")[:_MOST_FROM_A_CATALOGUE]}

    def ask(self, request: Request) -> RawReply:
        verdicts = []
        for row in msgspec.json.decode(request.user, type=list[BlindRow]):
            scores = self._scores(row, request.catalogue)
            reason = f"Best similarity {max(scores.values(), default=0):.2f}; threshold {self._threshold:g}."
            relevant = [note for note, score in scores.items() if score >= self._threshold]
            verdicts.append({"row": row.row, "reason": reason, "relevant": relevant})
        return RawReply(msgspec.json.encode({"verdicts": verdicts}).decode(), model=self._version)


def _from_hub(model: str) -> tuple[Path, Path]:
    import huggingface_hub as hub
    from huggingface_hub.errors import RemoteEntryNotFoundError

    cached = [path for name in _WEIGHTS if isinstance(path := hub.try_to_load_from_cache(model, name), str)]
    if cached and isinstance(tokenizer := hub.try_to_load_from_cache(model, _TOKENIZER), str):
        return Path(cached[0]), Path(tokenizer)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    cause = "it has no ONNX file"
    for name in _WEIGHTS:
        try:
            return Path(hub.hf_hub_download(model, name)), Path(hub.hf_hub_download(model, _TOKENIZER))
        except RemoteEntryNotFoundError:
            continue
        except Exception as error:  # The hub's client lets several libraries' network errors through.
            cause = type(error).__name__
            break
    raise NotInstalled(
        f"Cannot download {model} from huggingface.co ({cause}). Check the name and the connection; or copy its "
        f"{_TOKENIZER} and {_WEIGHTS[0]} into a folder, and use --judge local:FOLDER."
    )
