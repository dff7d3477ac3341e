"""Fills in a model's prices and context from the genai-prices library's bundled data."""

from contextlib import suppress
from typing import Any

from twagents.models.settings import ModelSettings, Prices

EMBEDDED_CONTEXT = 8192
OLLAMA_CONTEXT = 8192
_VENDORS = {"openai": "openai", "anthropic": "anthropic", "bedrock": "aws"}
_SAMPLE = 1000


def with_known_facts(settings: ModelSettings) -> ModelSettings:
    """Fills in only what the experiment leaves out. What the library lacks stays None."""
    known = _look_up(settings)
    return settings.model_copy(
        update={name: value for name, value in known.items() if getattr(settings, name) is None}
    )


def _look_up(settings: ModelSettings) -> dict[str, Any]:
    if settings.provider == "local":
        return {"prices": Prices(input=0, output=0), "context": EMBEDDED_CONTEXT}
    if settings.provider == "ollama":
        return {"context": OLLAMA_CONTEXT}
    if settings.provider not in _VENDORS:
        return {}

    from genai_prices import Usage, calc_price

    def price(**tokens: int) -> Any:
        return calc_price(Usage(**tokens), settings.model, provider_id=_VENDORS[settings.provider])

    def per_million(**tokens: int) -> float:
        return float(price(**tokens).total_price * 1_000_000 / _SAMPLE)

    with suppress(LookupError):
        prices = Prices(
            input=per_million(input_tokens=_SAMPLE),
            output=per_million(output_tokens=_SAMPLE),
            cached_input=per_million(input_tokens=_SAMPLE, cache_read_tokens=_SAMPLE),
        )
        return {"prices": prices, "context": price(input_tokens=1).model.context_window}
    return {}
