"""Embedders by name, as LangChain `Embeddings`."""

import threading
from collections.abc import Callable
from functools import cache

from langchain_core.embeddings import Embeddings

from twagents.errors import InputError
from twagents.models.meter import Meter
from twagents.models.settings import DEFAULT_EMBEDDER, EmbedderSettings, ModelSettings

_Embed = Callable[[list[str]], list[list[float]]]
_LOADING = threading.Lock()
_ONNX_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


class Embedder(Embeddings):
    """`local:<hub repository with onnx/model.onnx>` or `openai:<model>`."""

    def __init__(
        self, name: str | EmbedderSettings = DEFAULT_EMBEDDER, meter: Meter | None = None
    ) -> None:
        self._settings = EmbedderSettings.model_validate(name)
        self._meter = meter

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if not texts:
            return []
        if self._meter:
            self._meter.embedding_calls += 1
            if self._settings.provider != "local":
                return self._meter.embed(texts, lambda: self._embed(texts))
        return self._embed(texts)

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]

    def _embed(self, texts: list[str]) -> list[list[float]]:
        with _LOADING:
            embed = _load(self._settings)
        return embed(texts)


@cache
def _load(settings: EmbedderSettings) -> _Embed:
    return _local(settings.model) if settings.provider == "local" else _hosted(settings)


def _local(repo: str) -> _Embed:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    from twagents.models.hub import hub_file

    # fastembed's own download can leave the model hub, so it is handed a finished folder.
    for name in _ONNX_FILES:
        hub_file(repo, name)
    folder = hub_file(repo, "onnx/model.onnx").parent.parent
    alias = f"twagents/{repo}"
    TextEmbedding.add_custom_model(alias, PoolingType.MEAN, True, ModelSource(hf=repo), dim=0)
    try:
        model = TextEmbedding(alias, str(folder), threads=1, specific_model_path=str(folder))
    except Exception as error:  # onnxruntime's errors share no narrower base class.
        raise InputError(f"{repo} cannot be loaded as an embedder ({error}).") from error
    # One text at a time, unpadded: faster, and a vector never depends on its neighbours.
    model.model.tokenizer.no_padding()  # type: ignore[attr-defined]
    return lambda texts: [vector.tolist() for text in texts for vector in model.embed(text)]


def _hosted(settings: EmbedderSettings) -> _Embed:
    from twagents.models.providers.openai import open_client, provider_errors

    client = open_client(ModelSettings(name=settings.name, base_url=settings.base_url))

    def embed(texts: list[str]) -> list[list[float]]:
        with provider_errors(client):
            answer = client.embeddings.create(
                model=settings.model, input=[text or " " for text in texts], encoding_format="float"
            )
            return [answer.data[at].embedding for at in range(len(texts))]

    return embed
