"""A local embedder is used as its repository says, or refused."""

import json
import uuid

import numpy as np
import pytest

from twagents import InputError
from twagents.models import hub
from twagents.models.embedder import Embedder
from twagents.models.meter import Meter
from twagents.models.settings import EmbedderSettings, ModelSettings
from twagents.trace.recorder import Recorder

POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
MEAN = {POOLING: {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}}
FIRST_TOKEN = {POOLING: {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}}
TEXT = "The key is in the jar."


@pytest.fixture
def repository(monkeypatch):
    """Makes a repository with the default embedder's weights and the given settings."""
    repositories, real = {}, hub.hub_file

    def make(files):
        name = f"tests/{uuid.uuid4().hex}"
        repositories[name] = {
            path: it if isinstance(it, str) else json.dumps(it) for path, it in files.items()
        }
        return name

    monkeypatch.setattr(hub, "hub_file", lambda repo, name: real(EmbedderSettings().model, name))
    monkeypatch.setattr(
        "twagents.models.embedding_recipe.hub_text", lambda repo, name: repositories[repo].get(name)
    )
    return make


def test_pooling_follows_the_repository_or_the_one_that_it_was_exported_from(repository):
    original = repository(FIRST_TOKEN)
    export = repository({"README.md": f"---\nbase_model:\n- {original}\n---\n"})
    first, exported = (Embedder(f"local:{it}").embed_query(TEXT) for it in (original, export))
    assert first == exported
    assert np.dot(first, Embedder().embed_query(TEXT)) < 0.9


def test_embedders_with_other_recipes_share_no_cached_vector(repository):
    meter = Meter(None, ModelSettings(), Recorder())
    for name in (f"local:{repository(recipe)}" for recipe in (MEAN, FIRST_TOKEN)):
        assert Embedder(name, meter).embed_query(TEXT) == Embedder(name).embed_query(TEXT)


@pytest.mark.parametrize(
    "files",
    [
        {PROMPTS: {"prompts": {"query": "query: ", "document": "passage: "}}},
        {"README.md": 'Each input text should start with "query: " or "passage: ".'},
    ],
)
def test_queries_and_documents_get_their_prefixes(repository, files):
    embedder = Embedder(f"local:{repository(MEAN | files)}")
    assert embedder.embed_query(TEXT) == Embedder().embed_query(f"query: {TEXT}")
    assert embedder.embed_documents([TEXT]) == Embedder().embed_documents([f"passage: {TEXT}"])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "how its tokens are pooled"),
        ({POOLING: {"pooling_mode_max_tokens": True}}, "max_tokens"),
        (MEAN | {"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "Dense"),
        (MEAN | {PROMPTS: {"prompts": {"s2p": "Find: "}}}, "takes a prompt"),
    ],
)
def test_an_embedder_whose_settings_cannot_be_followed_is_refused(repository, files, cause):
    with pytest.raises(InputError, match=cause):
        Embedder(f"local:{repository(files)}").embed_query(TEXT)
