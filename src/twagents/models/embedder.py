"""Embedders by name, as LangChain `Embeddings`."""

import hashlib
import re
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from langchain_core.embeddings import Embeddings

from twagents.errors import InputError
from twagents.libraries import library_versions
from twagents.models.embedding_meter import IN_PLAY, EmbeddingMeter
from twagents.models.meter import Meter
from twagents.models.provider import AccessError, PromptTooLongError
from twagents.models.settings import DEFAULT_EMBEDDER, EmbedderSettings, ModelSettings
from twagents.models.vector_cache import vector_cache

_LOADING = threading.Lock()
_ONNX_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_USUAL_LIMIT = 512
"""Word pieces. It is assumed of an embedder whose tokenizer we don't have."""
_ROUGH_PIECE = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|\S")
_NEVER_TOO_LONG = 100
"""Characters that every embedder takes."""
_SAMPLE = "The brass key lies under the mat, and rain falls on the lane."


@dataclass(frozen=True)
class _Model:
    embed: Callable[[list[str]], list[list[float]]]
    """A server's model gives no vectors if the texts are too long for it."""
    query_prefix: str = ""
    document_prefix: str = ""
    tokenizer: Any = None
    """A local model's, which cuts a text at the model's limit."""
    identity: str = ""
    """A hash of all that a local model's vector depends on, besides the text."""

    def cached(self, text: str, meter: EmbeddingMeter) -> list[float]:
        """A local model's vector, charged at the processor time that it took when it was made."""
        if found := vector_cache().get(self.identity, text):
            vector, seconds = found
        else:
            # Not the wall clock: a busy moment would be charged to every later run.
            started = time.thread_time()
            [vector] = self.embed([text])
            seconds = time.thread_time() - started
            vector_cache().put(self.identity, text, vector, seconds=seconds)
        meter.charge(seconds)
        return vector

    def cuts(self, text: str) -> bool:
        """Whether a local model would leave out the end of this document."""
        return bool(
            self.tokenizer and self.tokenizer.encode(self.document_prefix + text).overflowing
        )


class Embedder(Embeddings):
    """`local:<hub repository with onnx/model.onnx>` or `openai:<model>`."""

    def __init__(
        self, name: str | EmbedderSettings = DEFAULT_EMBEDDER, meter: Meter | None = None
    ) -> None:
        self._settings = EmbedderSettings.model_validate(name)
        self._meter = meter
        self._made_in = IN_PLAY.get()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """Of a text that is too long, only the start is embedded. The meter counts such texts."""
        return [vectors[0] for vectors in self._embed(texts)] if texts else []

    def embed_query(self, text: str) -> list[float]:
        return self._embed([text], query=True)[0][0]

    def _embed(
        self, texts: list[str], *, query: bool = False, whole: bool = False
    ) -> list[list[list[float]]]:
        """Each text's vectors. One that a server refuses gives its start's, or with `whole` all."""

        def halved(text: str) -> list[list[float]]:
            halves = [text[: len(text) // 2], text[len(text) // 2 :]]
            return [
                vector
                for half in (halves if whole else halves[:1])
                for vector in self._fetch([half], query=query) or halved(half)
            ]

        if self._meter:
            self._meter.embedding_calls += 1
            texts = list(map(self._meter.with_aliases, texts))
        counter, is_hosted = self._counter(), self._settings.provider != "local"
        found = []
        with counter.call(texts, is_hosted=is_hosted) if counter else nullcontext():
            together = self._fetch(texts, query=query)
            for index, text in enumerate(texts):
                vectors = together[index : index + 1]
                if not vectors and len(texts) > 1:
                    vectors = self._fetch([text], query=query)
                if self._meter and not (query or whole) and (not vectors or self._cuts(text)):
                    self._meter.cut_texts.add(hash(text))
                found.append(vectors or halved(text))
        return found

    def _counter(self) -> EmbeddingMeter | None:
        """That of the series which pays for this call, if we can tell which one does."""
        if self._meter:
            return self._meter.embedding
        # A memory's own threads are in no series. They count for the one that made the embedder,
        # unless another series uses it too.
        in_play = IN_PLAY.get()
        if in_play not in (None, self._made_in):
            self._made_in = None
        return in_play or self._made_in

    def _cuts(self, text: str) -> bool:
        is_local = self._settings.provider == "local"
        return is_local and len(text) > _NEVER_TOO_LONG and self._model().cuts(text)

    def _fetch(self, texts: list[str], *, query: bool) -> list[list[float]]:
        """No vectors if a server finds the texts too long. A replay needs that answer too."""

        def fetch() -> list[list[float]]:
            model = self._model()
            prefix = model.query_prefix if query else model.document_prefix
            # Where nobody is charged for it, a cached vector would make a memory look faster.
            if model.identity and (counter := self._counter()):
                return [model.cached(prefix + text, counter) for text in texts]
            return model.embed([prefix + text for text in texts])

        if self._meter and self._settings.provider != "local":
            return self._meter.embed(texts, fetch)
        return fetch()

    def _model(self) -> _Model:
        with _LOADING:
            if self._settings.provider == "local":
                return _local(self._settings.model)
            run = self._meter.settings if self._meter else ModelSettings()
            return _hosted(self._settings, run.timeout, run.retries)


def parts_of(embedder: Any, text: str) -> list[str]:
    """The text, or if it is too long for the embedder, its distinct parts, which overlap."""
    if len(text) <= _NEVER_TOO_LONG:
        return [text]
    is_local = isinstance(embedder, Embedder) and embedder._settings.provider == "local"
    if is_local:
        model = embedder._model()
        if not model.cuts(text):
            return [text]
        first = model.tokenizer.encode(text, add_special_tokens=False)
        starts = [start for each in (first, *first.overflowing) for start, _ in each.offsets]
        limit = model.tokenizer.truncation["max_length"]
    else:
        starts, limit = [piece.start() for piece in _ROUGH_PIECE.finditer(text)], _USUAL_LIMIT
        if len(starts) <= limit:
            return [text]
    # Half the limit leaves room for a prefix, and one sentence still shows in its part's vector.
    size, overlap = limit // 2, limit // 16
    starts = [*sorted(starts), len(text)]
    parts = (
        text[starts[index] : starts[min(index + size, len(starts) - 1)]]
        for index in range(0, max(1, len(starts) - 1 - overlap), size - overlap)
    )
    return list(dict.fromkeys(parts))


def embed_in_parts(embedder: Embeddings, text: str) -> list[list[float]]:
    """A vector for each part of a document, so that its end can be found too."""
    parts = parts_of(embedder, text)
    if not isinstance(embedder, Embedder):
        return embedder.embed_documents(parts)
    return [vector for vectors in embedder._embed(parts, whole=True) for vector in vectors]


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
    tokenizer = model.model.tokenizer  # type: ignore[attr-defined]
    tokenizer.no_padding()

    def embed(texts: list[str]) -> list[list[float]]:
        return [vector.tolist() for text in texts for vector in model.embed(text)]

    # The folder is named for the commit. A sample shows a processor that rounds in another way.
    versions = library_versions(("fastembed", "onnxruntime", "tokenizers"))
    depends_on = (repo, folder.name, recipe, versions, embed([_SAMPLE]))
    identity = hashlib.sha256(repr(depends_on).encode()).hexdigest()
    return _Model(embed, recipe.query_prefix, recipe.document_prefix, tokenizer, identity)


@cache
def _hosted(settings: EmbedderSettings, timeout: float | None, retries: int) -> _Model:
    from twagents.models.providers.openai import OpenAIProvider

    server = ModelSettings(
        name=settings.name, base_url=settings.base_url, timeout=timeout, retries=retries
    )
    return _Model(partial(_from_server, OpenAIProvider(server).embed))


def _from_server(
    embed: Callable[[list[str]], list[list[float]]], texts: list[str]
) -> list[list[float]]:
    from twagents.models.providers.failures import RefusedError

    # Servers word the refusal of a long text in many ways, so a short one tells what is wrong.
    with suppress(PromptTooLongError, RefusedError):
        return embed(texts)
    try:
        vectors = embed([max(texts, key=len)[:_NEVER_TOO_LONG]])
    except (PromptTooLongError, RefusedError) as error:
        raise AccessError(f"embedder: {error} Check its name and base_url.") from None
    return vectors if len(texts) == 1 and len(texts[0]) <= _NEVER_TOO_LONG else []
