"""From a model's name to something that answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module

from twagents.errors import InputError
from twagents.models.catalogue import EMBEDDED_CONTEXT
from twagents.models.provider import Provider, ProviderError, Reply, Request
from twagents.models.settings import NO_MODEL, ModelSettings
from twagents.models.text_calls import calls_in_text
from twagents.trace.text import without_keys

_PROVIDERS = {
    "local": ("twagents.models.embedded.provider", "EmbeddedProvider"),
    "openai": ("twagents.models.providers.openai", "OpenAIProvider"),
    "anthropic": ("twagents.models.providers.anthropic", "AnthropicProvider"),
    "bedrock": ("twagents.models.providers.bedrock", "BedrockProvider"),
    "ollama": ("twagents.models.providers.ollama", "OllamaProvider"),
}
_CHECK_RETRIES = 3
_CHECK_TOOL = {
    "type": "function",
    "function": {
        "name": "confirm_ready",
        "description": "Confirms that you are ready.",
        "parameters": {
            "type": "object",
            "properties": {"answer": {"type": "string", "enum": ["yes"]}},
            "required": ["answer"],
        },
    },
}


@dataclass(frozen=True)
class Connection:
    """All that a worker needs to reach the model. It is never written to a file."""

    settings: ModelSettings
    key: str | None = field(default=None, repr=False)

    def open(self) -> Provider:
        if self.settings.provider == NO_MODEL:
            raise InputError(
                "a model was asked for, and the experiment has model: none. "
                "Name a model, or leave out the agents that need one."
            )
        module, name = _PROVIDERS[self.settings.provider]
        return getattr(import_module(module), name)(self.settings, self.key)


@contextmanager
def connect(settings: ModelSettings) -> Iterator[Connection]:
    """The embedded server runs until the block ends."""
    if settings.provider != "local":
        yield Connection(settings)
        return

    from twagents.models.embedded.server import serve

    with serve(settings.model, settings.context or EMBEDDED_CONTEXT) as endpoint:
        yield Connection(settings.model_copy(update={"base_url": endpoint.url}), endpoint.key)


def check_model(connection: Connection, *, tools: bool, json_mode: bool = False) -> Connection:
    """Sends each kind of request that a run will send. The run must use what is returned."""
    settings = connection.settings
    update: dict[str, int] = {"retries": min(settings.retries, _CHECK_RETRIES)}
    provider = Connection(settings.model_copy(update=update), connection.key).open()
    # The prompt does not name the tool, so only a model that was shown it can call it.
    messages = [{"role": "user", "content": "Confirm that you are ready."}]
    request = Request(messages, [_CHECK_TOOL], must_call=True) if tools else None
    try:
        reply = provider.complete(request or Request(messages, commands=("ready",)))
    except ProviderError as error:
        raise InputError(without_keys(f"{settings.name}: {error}")) from error
    if not (reply.content.strip() or reply.tool_calls):
        raise InputError(
            f"{settings.name} sent an empty reply. If it reasons first, raise model.max_tokens."
        )
    calls = reply.tool_calls or calls_in_text(reply.content, [_CHECK_TOOL])
    if tools and not (calls and _saw_tools(provider, connection, messages, reply)):
        raise InputError(
            f"{settings.name} did not call the one tool that it was told to call, so an agent "
            "that needs tools would play without its memory. Turn on tool calling in the server, "
            "use a chat template that shows tools, or leave that agent out."
        )
    return connection


def _saw_tools(
    provider: Provider, connection: Connection, messages: list[dict[str, str]], reply: Reply
) -> bool:
    if connection.settings.provider != "local":
        return True
    # Our grammar forces a call even if the template dropped the tools. The prompt's length tells.
    bare = provider.complete(Request(messages, commands=("ready",)))
    return reply.input_tokens != bare.input_tokens
