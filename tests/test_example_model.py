"""The hosted models that our examples name can still be called."""

import inspect
import re
from pathlib import Path
from typing import get_args

from openai.types.shared import chat_model

from twagents.models.settings import ModelSettings, with_known_facts

ROOT = Path(__file__).parents[1]
PLACES = ("README.md", "config.py", "docs/*.md", "configs/*", "notebooks/*.ipynb", "src/**/*.py")


def test_each_example_is_a_priced_model_that_the_sdk_has_not_deprecated():
    _, heading, listing = inspect.getsource(chat_model).partition("Deprecated values:")
    assert heading, "the SDK now lists its deprecated models elsewhere"
    current = set(get_args(chat_model.ChatModel)) - set(re.findall(r'"([\w.-]+)"', listing))
    texts = [file.read_text("utf-8") for place in PLACES for file in ROOT.glob(place)]
    examples = set(re.findall(r"(?:openai:|\bon )((?:gpt-|o\d)[\w.-]*\w)", "\n".join(texts)))
    assert examples
    assert examples - current == set()
    assert all(with_known_facts(ModelSettings(name=f"openai:{name}")).prices for name in examples)
