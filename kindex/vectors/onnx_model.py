"""A text model in ONNX form, from the Hugging Face Hub or from a folder."""

import functools
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from kindex.extras import needing
from vault.errors import KinError

# The first that a model has. Eight-bit weights are a quarter of the size, much faster, and measured as well.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 512
_LONGEST_WAIT_SECONDS = 3600


class Files(NamedTuple):
    weights: str
    tokenizer: str


def folder_of(name: str) -> str:
    """Empty for a name on the Hub. A relative path would let a cloned repository supply the model."""
    return os.path.expanduser(name) if name.startswith(("/", "~")) else ""


def on_this_machine(name: str, models_folder: str) -> Files | None:
    folder = folder_of(name) or os.path.join(models_folder, name.replace("/", "--"))
    weights = next(filter(os.path.isfile, (os.path.join(folder, it) for it in _WEIGHTS)), None)
    tokenizer = os.path.join(folder, _TOKENIZER)
    return Files(weights, tokenizer) if weights and os.path.isfile(tokenizer) else None


def download(name: str, models_folder: str, announce: Callable[[str], None]) -> None:
    if on_this_machine(name, models_folder):
        return
    if folder_of(name):
        raise KinError(f"{name} holds no model.", f"It needs {_TOKENIZER}, and one of {', '.join(_WEIGHTS)}.")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    with needing("vectors", "A local model"):
        import httpx2
        import huggingface_hub as hub
        from huggingface_hub import constants, errors

    # People set a huge value to mean no limit, and waiting on a socket overflows with it.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)
    folder = os.path.join(models_folder, name.replace("/", "--"))
    absent = (errors.EntryNotFoundError, errors.HfHubHTTPError)

    def size_of(file: str) -> int | None:
        try:
            return hub.get_hf_file_metadata(hub.hf_hub_url(name, file)).size or 0
        except absent:
            return None

    try:
        weights, size = next(((it, size) for it in _WEIGHTS if (size := size_of(it)) is not None), ("", 0))
        if not weights:
            raise KinError(
                f"{constants.ENDPOINT} has no ONNX model '{name}' that you may read.",
                "Check the name, or give the absolute path of a folder with a model.",
            )
        announce(f"Downloading {name} ({size / 1e6:.0f} MB) from {constants.ENDPOINT} to {folder}.")
        for file in (_TOKENIZER, weights):
            hub.hf_hub_download(name, file, local_dir=folder)
    except (*absent, errors.HFValidationError, errors.OfflineModeIsEnabled, httpx2.HTTPError) as error:
        raise KinError(
            f"The model '{name}' cannot be downloaded: {str(error).strip().splitlines()[0] if str(error) else error!r}",
            "Check the name and the network, then run the command again.",
        ) from None


@functools.lru_cache(maxsize=2)
def loaded(files: Files) -> Model:
    """A server loads it once."""
    return Model(files)


class Model:
    def __init__(self, files: Files) -> None:
        # It would else keep an id for this machine and report to Microsoft, from the moment that it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        with needing("vectors", "A local model"):
            import onnxruntime
            import tokenizers
            from onnxruntime.capi import onnxruntime_pybind11_state as native

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Texts run side by side instead, one to a thread.
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._failures = (native.Fail, native.InvalidProtobuf, native.InvalidGraph, native.InvalidArgument, ValueError)
        self._folder = os.path.dirname(files.tokenizer)
        try:
            self._session = onnxruntime.InferenceSession(files.weights, options, ["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(files.tokenizer)
        except self._failures as error:
            raise self._unusable(error) from None
        tokenizer.truncation, tokenizer.padding = tokenizers.Truncation(_MOST_TOKENS), None
        self._tokenizer = tokenizer.compile()
        self._inputs = [it.name for it in self._session.get_inputs()]

    def run(self, texts: list[Any]) -> list[Any]:
        """The first output for each text, or pair of texts."""
        if len(texts) < 2:
            return list(map(self._run, texts))
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return list(pool.map(self._run, texts))

    def _run(self, text: Any) -> Any:
        """Alone, because eight-bit results depend on what else is in a batch."""
        import numpy

        encoded = self._tokenizer.encode(text)
        given = {"input_ids": encoded.ids, "attention_mask": encoded.attention_mask, "token_type_ids": encoded.type_ids}
        try:
            inputs = {name: numpy.array([given[name]], numpy.int64) for name in self._inputs if name in given}
            return self._session.run(None, inputs)[0][0]
        except self._failures as error:
            raise self._unusable(error) from None

    def _unusable(self, error: Exception) -> KinError:
        return KinError(
            f"The model in {self._folder} cannot be run: {str(error)[:200]}",
            "If kin downloaded it, delete that folder and run `kin embed`. Else choose another.",
        )
