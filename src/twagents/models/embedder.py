"""Embedders by name, as LangChain `Embeddings`."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from langchain_core.embeddings import Embeddings

from twagents.errors import InputError
from twagents.models.meter import Meter
from twagents.models.settings import DEFAULT_EMBEDDER, EmbedderSettings, ModelSettings

_LOADING = threading.Lock()
_ONNX_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


@dataclass(frozen=True)
class _Model:
    embed: Callable[[list[str]], list[list[float]]]
    query_prefix: str = ""
    document_prefix: str = ""


class Embedder(Embeddings):
    """`local:<hub repository with onnx/model.onnx>` or `openai:<model>`."""

    def __init__(
        self, name: str | EmbedderSettings = DEFAULT_EMBEDDER, meter: Meter | None = None
    ) -> None:
        self._settings = EmbedderSettings.model_validate(name)
        self._meter = meter

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self._embed(texts, query=False) if texts else []

    def embed_query(self, text: str) -> list[float]:
        return self._embed([text], query=True)[0]

    def _embed(self, texts: list[str], *, query: bool) -> list[list[float]]:
        if self._meter:
            texts = list(map(self._meter.with_aliases, texts))

        def fetch() -> list[list[float]]:
            model = self._model()
            prefix = model.query_prefix if query else model.document_prefix
            return model.embed([prefix + text for text in texts])

        if self._meter:
            self._meter.embedding_calls += 1
            if self._settings.provider != "local":
                return self._meter.embed(texts, fetch)
        return fetch()

    def _model(self) -> _Model:
        with _LOADING:
            if self._settings.provider == "local":
                return _local(self._settings.model)
            run = self._meter.settings if self._meter else ModelSettings()
            return _hosted(self._settings, run.timeout, run.retries)


def download(repo: str) -> Path:
    """fastembed's own download can leave the model hub, so it is handed a finished folder."""
    from twagents.models.hub import hub_file

    for name in _ONNX_FILES:
        hub_file(repo, name)
    return hub_file(repo, "onnx/model.onnx").parent.parent


@cache
def _local(repo: str) -> _Model:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    from twagents.models.embedding_recipe import recipe_of

    recipe, folder = recipe_of(repo), download(repo)
    alias, pooling = f"twagents/{repo}", PoolingType(recipe.pooling)
    try:
        TextEmbedding.add_custom_model(alias, pooling, True, ModelSource(hf=repo), dim=0)
        model = TextEmbedding(alias, str(folder), threads=1, specific_model_path=str(folder))
    except Exception as error:  # onnxruntime's errors share no narrower base class.
        raise InputError(f"{repo} cannot be loaded as an embedder ({error}).") from error
    # One text at a time, unpadded: faster, and a vector never depends on its neighbours.
    model.model.tokenizer.no_padding()  # type: ignore[attr-defined]
    return _Model(
        lambda texts: [vector.tolist() for text in texts for vector in model.embed(text)],
        recipe.query_prefix,
        recipe.document_prefix,
    )


@cache
def _hosted(settings: EmbedderSettings, timeout: float | None, retries: int) -> _Model:
    from twagents.models.providers.openai import OpenAIProvider

    server = ModelSettings(
        name=settings.name, base_url=settings.base_url, timeout=timeout, retries=retries
    )
    return _Model(OpenAIProvider(server).embed)
