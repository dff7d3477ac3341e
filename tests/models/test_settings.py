import pytest

from twagents import InputError
from twagents.models import hub
from twagents.models.connect import Connection
from twagents.models.settings import EmbedderSettings, ModelSettings, with_known_facts
from twagents.models.tokens import TOKENIZER


@pytest.mark.parametrize("name", ["none", "None", " NONE "])
def test_no_model_is_a_setting_that_cannot_be_opened(name):
    settings = ModelSettings.model_validate(name)
    assert (settings.name, settings.provider) == ("none", "none")
    assert with_known_facts(settings) == settings
    with pytest.raises(InputError, match="model: none"):
        Connection(settings).open()
    with pytest.raises(ValueError, match="must name a provider"):
        EmbedderSettings.model_validate(name)


@pytest.mark.parametrize("repo", [ModelSettings().model, EmbedderSettings().model, TOKENIZER])
def test_a_default_is_downloaded_at_its_pinned_commit(repo, monkeypatch):
    monkeypatch.setattr(hub, "hf_hub_download", lambda repo, name, revision: revision)
    assert hub.hub_file(repo, "absent.json").name == hub.REVISIONS[repo]
