"""Vectors from a model on this machine."""

import os
from collections.abc import Sequence
from itertools import islice

from kindex.config.config import memo_folder
from kindex.vectors import onnx_model
from vault.errors import KinError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# ONNX files do not say how their model was trained to be used, so its family's name must.
_PREFIXES = {"e5-": ("query: ", "passage: "), "nomic-embed": ("search_query: ", "search_document: ")}
_FIRST_TOKEN_POOLING = ("bge-", "arctic-embed", "mxbai-embed")
_QUERY_CHARACTERS = 4000


def models_folder() -> str:
    """Profiles share it, as it holds nothing of anyone's."""
    return os.path.join(memo_folder(), "models")


def model_named(name: str) -> onnx_model.Model:
    if not (files := onnx_model.on_this_machine(name, models_folder())):
        hint = "Check that folder." if onnx_model.folder_of(name) else "`kin embed` fetches it."
        raise KinError(f"The model {name} is not on this machine.", hint)
    return onnx_model.loaded(files)


class LocalEmbedder:
    is_contextual = False
    batch_passages = 64

    def __init__(self, name: str) -> None:
        # kindex 0.49's settings name a model without its owner. Xenova has those models in ONNX form.
        self.name = name if "/" in name else f"Xenova/{name}" if name else DEFAULT_MODEL
        self.key = f"local:{self.name}"
        family = os.path.basename(self.name.rstrip("/")).lower()
        self._prefixes = next((it for part, it in _PREFIXES.items() if part in family), ("", ""))
        self._takes_first_token = any(part in family for part in _FIRST_TOKEN_POOLING)

    def embed_documents(self, documents: list[list[str]]) -> list[list[Sequence[float]]]:
        vectors = iter(self._embed([self._prefixes[1] + text for texts in documents for text in texts]))
        return [list(islice(vectors, len(texts))) for texts in documents]

    def embed_query(self, query: str) -> Sequence[float]:
        return self._embed([self._prefixes[0] + query[:_QUERY_CHARACTERS]])[0]

    def can_read(self, query: str) -> bool:
        """To an English model all texts in another script look alike."""
        letters = [it for it in query[:_QUERY_CHARACTERS] if it.isalpha()]
        return self.name != DEFAULT_MODEL or sum(it > "\u024f" for it in letters) <= len(letters) / 3

    def cost_of(self, tokens: int) -> float:
        return 0

    def _embed(self, texts: list[str]) -> list[Sequence[float]]:
        outputs = model_named(self.name).run(texts)
        if outputs[0].shape[-1] <= 2:
            raise KinError(f"{self.name} gives scores and not vectors.", "Set it as 'ranking.reranker' instead.")
        return [it if it.ndim == 1 else it[0] if self._takes_first_token else it.mean(axis=0) for it in outputs]
