"""The `model:` and `embedder:` sections of an experiment."""

import re
from contextlib import suppress
from typing import Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from twagents.errors import unknown

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
NO_MODEL = "none"
DEFAULT_EMBEDDER = "local:Xenova/all-MiniLM-L6-v2"
THINKING_LIMIT = 16_384
"""Thinking counts against the limit of a reply, so a low one would leave no answer."""

_SESSION_LIMIT = 2048
_REASONING_NAME = re.compile(r"(o\d|gpt-([5-9]|\d\d(?!-turbo)))(?!.*-chat)", re.IGNORECASE)
EMBEDDED_CONTEXT = 8192
OLLAMA_CONTEXT = 8192
_VENDORS = {"openai": "openai", "anthropic": "anthropic", "bedrock": "aws"}
_SAMPLE = 1000


class Prices(BaseModel):
    """Dollars per million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)

    def of(self, read: int, written: int, cached: int = 0, stored: int = 0) -> float:
        """Of the tokens `read`, `cached` came from a cache and `stored` went into it."""
        saving = 0 if self.cached_input is None else (self.input - self.cached_input) * cached
        surcharge = 0 if self.cache_write is None else (self.cache_write - self.input) * stored
        return (self.input * read - saving + surcharge + self.output * written) / 1e6


class _Named(BaseModel):
    """`provider:model`, and where it is served. The name alone stands for the whole."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    PROVIDERS: ClassVar[tuple[str, ...]]

    name: str
    base_url: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @field_validator("name")
    @classmethod
    def _known_provider(cls, name: str) -> str:
        if issubclass(cls, ModelSettings) and name.strip().lower() == NO_MODEL:
            return NO_MODEL
        provider, colon, model = (part.strip() for part in name.partition(":"))
        if not colon or not model:
            forms = ", ".join(f"{each}:<model>" for each in cls.PROVIDERS)
            raise ValueError(f'"{name}" must name a provider and a model: {forms}.')
        if provider.lower() not in cls.PROVIDERS:
            raise ValueError(unknown("provider", provider, cls.PROVIDERS))
        return f"{provider.lower()}:{model}"

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as http://127.0.0.1:8000/v1.")
        if parts.username or parts.password or parts.query:
            raise ValueError(
                "must hold no password or query, as it is written to the run's folder. "
                "Put the key in the environment or in .env."
            )
        return url

    @model_validator(mode="after")
    def _local_has_no_address(self) -> Self:
        if self.provider == "local" and self.base_url:
            raise ValueError(
                "base_url does not go with a local: model. For a server of your own, "
                "set name to openai:<the server's name for its model>."
            )
        return self

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def model(self) -> str:
        return self.name.partition(":")[2]


class EmbedderSettings(_Named):
    PROVIDERS = ("local", "openai")

    name: str = DEFAULT_EMBEDDER


class ModelSettings(_Named):
    PROVIDERS = ("local", "openai", "anthropic", "bedrock", "ollama")

    name: str = DEFAULT_MODEL
    api: Literal["chat", "responses"] | None = None
    temperature: float = Field(default=0, ge=0, le=2)
    max_tokens: int | None = Field(default=None, ge=1, le=200_000)
    context: int | None = Field(default=None, ge=256, le=10_000_000)
    reasoning: bool | None = None
    reasoning_effort: str | None = None
    timeout: float | None = Field(default=None, gt=0, le=86_400)
    retries: int = Field(default=6, ge=0, le=100)
    prices: Prices | None = None
    key_variable: str | None = None

    @field_validator("key_variable")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z][A-Z0-9_]*_API_KEY", name):
            raise ValueError("must be the name of a variable that ends in _API_KEY, and no key.")
        return name

    @model_validator(mode="after")
    def _responses_are_openais(self) -> Self:
        if self.api == "responses" and self.provider != "openai":
            raise ValueError("api: responses is only for openai: models. Leave api out.")
        return self

    @property
    def chosen_api(self) -> str | None:
        """OpenAI's reasoning models take tools and keep their reasoning only in `responses`."""
        if self.provider != "openai":
            return None
        return self.api or ("responses" if _REASONING_NAME.match(self.model) else "chat")

    @property
    def shown_name(self) -> str:
        """The name, without the folder of a model file."""
        in_folder = self.provider == "local" and self.model.startswith(("/", "."))
        return f"local:{self.model.rpartition('/')[2]}" if in_folder else self.name

    @property
    def reasons(self) -> bool:
        """Whether it takes the parameters of OpenAI's reasoning models."""
        if self.reasoning is not None:
            return self.reasoning
        return self.provider == "openai" and bool(_REASONING_NAME.match(self.model))

    @property
    def takes_temperature(self) -> bool:
        """OpenAI's reasoning models take one only while their reasoning is off."""
        return not self.reasons or self.effort == "none"

    @property
    def effort(self) -> str | None:
        effort = (self.reasoning_effort or "").strip().lower()
        return "none" if effort == "off" else effort or None

    @property
    def thinks(self) -> bool:
        """Whether the settings ask for thinking, or leave it to a model that is known to think."""
        return self.effort != "none" if self.effort else self.reasons

    @property
    def reply_limit(self) -> int:
        if self.max_tokens:
            return self.max_tokens
        if self.reasons or self.thinks:
            return THINKING_LIMIT
        return 256 if self.provider == "local" else 1024

    @property
    def session_reply_limit(self) -> int:
        """One reply must hold all the facts that a memory extracts from a session."""
        room = min(_SESSION_LIMIT, self.context // 4) if self.context else _SESSION_LIMIT
        return self.max_tokens or max(self.reply_limit, room)

    @property
    def seconds_per_try(self) -> float:
        # On two cores the embedded model takes minutes to read a full context.
        return self.timeout or (3600 if self.provider == "local" else 300)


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
            cache_write=per_million(input_tokens=_SAMPLE, cache_write_tokens=_SAMPLE),
        )
        return {"prices": prices, "context": price(input_tokens=1).model.context_window}
    return {}
