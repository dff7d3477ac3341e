"""An experiment's settings, their defaults and bounds, and how they are read."""

import os
from collections.abc import Callable, Mapping
from inspect import isclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from unicodedata import category

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from twagents.agents.plugins.interpreter.factory import interpreter_of
from twagents.agents.prompt import INSTRUCTIONS
from twagents.agents.registry import BUILT_IN
from twagents.errors import InputError, at, explain, unknown
from twagents.models.settings import NO_MODEL, EmbedderSettings, ModelSettings
from twagents.primary import Primary, spelt_out
from twagents.suites.paths import PATH_OPTIONS
from twagents.trace.events import FORMAT
from twagents.values import Unquoted, alternatives, typed
from twagents.yamlfile import read_yaml

QUICKSTART = Path(__file__).with_name("quickstart.yaml")
MOST_WORLDS = 100_000
MOST_AGENTS = 200
HOSTED_CONCURRENCY = 8
"""The calls in flight, where the experiment sets no `concurrency`."""
_MOST_SWEPT = 32


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _is_empty(value: Any) -> bool:
    return isinstance(value, Unquoted) and not value


def _visible(label: str) -> str:
    # Emoji and Persian need the two joiners.
    for character in label:
        if category(character) in ("Cc", "Cf", "Co", "Cs") and character not in "\u200c\u200d":
            raise ValueError(f"holds the invisible character U+{ord(character):04X}. Remove it.")
    return label


_PATHS = str | list[str]
_Word = BeforeValidator(_lower)
Mode = Annotated[Literal["guided", "free"], _Word]
Scope = Annotated[Literal["episode", "series"], _Word]
Label = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_visible)]
_Window = Annotated[int, Field(ge=1, le=100_000)]
_Tokens = Annotated[int, Field(ge=0, le=2_000_000)]


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        return _with_known_keys(cls, cls._spelt_out(value))

    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        return value


def _with_known_keys(section: type[BaseModel], value: Any) -> Any:
    """Letter case is forgiven in our own keys, and a key left empty takes its default."""
    if not isinstance(value, Mapping):
        return value
    fields = section.model_fields
    known: dict[str, Any] = {}
    for key, item in value.items():
        name = str(key).lower() if str(key).lower() in fields else str(key)
        if name in known:
            raise ValueError(f'"{name}" is given twice.')
        if name not in fields and section.model_config["extra"] == "forbid":
            if "key" in name.lower():
                raise ValueError(f'no setting "{key}". Keys go in the environment or in .env.')
            raise ValueError(unknown("setting", name, fields))
        # An agent's own options are read where their types are known.
        known[name] = _setting(name, item, fields[name].annotation) if name in fields else item
    return {name: item for name, item in known.items() if item is not None or name not in fields}


def _setting(name: str, value: Any, annotation: Any) -> Any:
    types = [
        kind
        for alternative in alternatives(annotation)
        for kind in (alternative, *get_args(alternative))
    ]
    section = next((kind for kind in types if isclass(kind) and issubclass(kind, BaseModel)), None)
    try:
        if section is None or not isinstance(value, Mapping | list | tuple):
            return typed(value, annotation)
        return value if issubclass(section, _Section) else _with_known_keys(section, value)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


class AgentEntry(_Section):
    """Other keys are the agent's options."""

    model_config = ConfigDict(extra="allow")

    name: Any
    label: Label | None = None

    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | cls) else {"name": value}

    @field_validator("name")
    @classmethod
    def _named(cls, name: Any) -> Any:
        if isinstance(name, int | float | list | dict):
            raise ValueError(f"must be an agent's name, not {name!r:.60}.")
        if not isinstance(name, str):
            return name
        return _lower(name) if _lower(name) in BUILT_IN else name.strip()


class GameEntry(_Section):
    """Other keys are the suite's options. A list of values sweeps."""

    model_config = ConfigDict(extra="allow")

    suite: Annotated[str, _Word]
    count: int | None = Field(default=None, ge=1, le=MOST_WORLDS)
    agents: Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)] | None = None
    mode: Mode | None = None
    control: bool = False
    memory_scope: Scope | None = None
    series: Label | None = None
    series_length: int | None = Field(default=None, ge=1)

    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return {"suite": value} if isinstance(value, str) else value
        entry = {}
        for key, item in value.items():
            if (name := str(key).lower()) in entry:
                raise ValueError(f'"{name}" is given twice.')
            # A run records a suite's options as they stand here. Only paths are free text.
            is_option = name not in cls.model_fields
            annotation = _PATHS if name in PATH_OPTIONS else Any
            entry[name] = typed(item, annotation) if is_option else item
        return entry


class PrimaryEntry(_Section, Primary):
    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        return spelt_out(value)


class Budget(_Section):
    tokens: int | None = Field(default=None, ge=1)
    dollars: float | None = Field(default=None, gt=0)

    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        if not isinstance(value, Mapping | cls):
            raise ValueError("give its unit, as in {tokens: 1000000} or {dollars: 5}.")
        return value


def _check_limits(budget: Any) -> None:
    """Elsewhere an empty key takes its default, but here that is to spend without limit."""
    if not isinstance(budget, Mapping):
        return
    if empty := [key for key, item in budget.items() if _is_empty(item)]:
        raise ValueError(f"budget: {empty[0]} has no value. Give one, or remove the key.")
    # Stored runs spell out both units, even where neither has a limit.
    if len(budget) < len(Budget.model_fields) and all(limit is None for limit in budget.values()):
        raise ValueError("budget: sets no limit. Give one, as in {dollars: 5}, or remove it.")


class Experiment(_Section):
    format: int = FORMAT
    model: ModelSettings = ModelSettings()
    judge: ModelSettings | None = None
    embedder: EmbedderSettings = EmbedderSettings()
    instructions: str = Field(default=INSTRUCTIONS, max_length=100_000)
    agents: Annotated[list[AgentEntry], BeforeValidator(_listed)] = Field(
        min_length=1, max_length=MOST_AGENTS
    )
    games: list[GameEntry] = Field(min_length=1, max_length=2000)
    primary: list[PrimaryEntry] = Field(default=[], max_length=100)
    commands: Annotated[Literal["listed", "hidden", "templates"], _Word] = "listed"
    max_steps: int = Field(default=50, ge=1, le=100_000)
    choice_steps: int = Field(default=3, ge=1, le=100)
    on_loss: Annotated[Literal["end", "restart"], _Word] = "end"
    reader: Annotated[Literal["model", "exact"], _Word] = "model"
    window: _Window | list[_Window] = 1
    memory_tokens: _Tokens | list[_Tokens] = 512
    memory_scope: Scope | None = None
    repeats: int = Field(default=1, ge=1, le=100_000)
    seed: int = Field(default=0, ge=0, lt=2**63)
    concurrency: int | None = Field(default=None, ge=1, le=4096)
    budget: Budget | None = None
    stall_seconds: float = Field(default=600, ge=1)
    recorded: dict[str, Any] | None = None
    """What a run adds to its own copy of the experiment."""

    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        for key, item in value.items() if isinstance(value, Mapping) else ():
            if str(key).lower() == "budget":
                _check_limits({} if _is_empty(item) else item)
        return value

    @field_validator("format")
    @classmethod
    def _readable(cls, number: int) -> int:
        if number > FORMAT:
            raise ValueError(f"{number} needs a newer twagents.")
        return number

    @field_validator("judge")
    @classmethod
    def _a_model_or_none(cls, judge: ModelSettings | None) -> ModelSettings | None:
        return None if judge and judge.name == NO_MODEL else judge

    @field_validator("window", "memory_tokens", mode="before")
    @classmethod
    def _one_or_a_sweep(cls, value: Any, info: Any) -> Any:
        """Checked apart, as a union's complaint would name its types."""
        values = list(value) if isinstance(value, list | tuple) else [value]
        if not 1 <= len(values) <= _MOST_SWEPT:
            raise ValueError(f"a sweep takes 1 to {_MOST_SWEPT} values, not {len(values)}.")
        check = TypeAdapter(_Window if info.field_name == "window" else _Tokens).validate_python
        try:
            values = sorted(set(map(check, values)))
        except ValidationError as error:
            raise ValueError(explain(error)) from None
        return values if len(values) > 1 else values[0]

    @property
    def windows(self) -> tuple[int, ...]:
        return tuple(self.window) if isinstance(self.window, list) else (self.window,)

    @property
    def budgets(self) -> tuple[int, ...]:
        tokens = self.memory_tokens
        return tuple(tokens) if isinstance(tokens, list) else (tokens,)

    @property
    def exact(self) -> bool:
        return self.reader == "exact" or self.model.provider == "none"

    def with_paths(self, move: Callable[[Path], str]) -> Self:
        """The same experiment, with `move` applied to each file that it names."""
        judge = self.judge and _moved_model(self.judge, move)
        models = {"model": _moved_model(self.model, move), "judge": judge}
        agents, games = [_moved_agent(agent, move) for agent in self.agents], list(self.games)
        for index, game in enumerate(games):
            moved = {}
            for option in PATH_OPTIONS:
                if path := (game.model_extra or {}).get(option):
                    many = isinstance(path, list)
                    paths = [move(Path(str(pattern))) for pattern in (path if many else [path])]
                    moved[option] = paths if many else paths[0]
            games[index] = game.model_copy(update=moved)
        return self.model_copy(update=models | {"agents": agents, "games": games})


def read_experiment(path: Path) -> Experiment:
    with at(path):
        return parse_experiment(read_yaml(path, keep_spelling=True), path.parent)


def parse_experiment(settings: Any, base: Path) -> Experiment:
    """The files that it names are made absolute, starting from `base`."""
    if not isinstance(settings, Mapping):
        raise InputError("must hold settings, with at least `agents:` and `games:`.")
    try:
        experiment = Experiment.model_validate(settings)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return experiment.with_paths(lambda path: absolute_path(path, base))


def absolute_path(path: Path, base: Path) -> str:
    """Refuses a path that no file can have. The file itself may be missing."""
    try:
        # Unlike Path's, this leaves `~name` alone if it is no user: it may be a file's name.
        expanded = os.path.expanduser(path)  # noqa: PTH111
        if expanded.startswith("~") and not (base / path.parts[0]).exists():
            raise InputError(f'{path}: no user "{path.parts[0][1:]}". Your own folder is ~/.')
        whole = os.path.normpath(base.resolve() / expanded)
        # Windows refuses the signs of a pattern in a file's name.
        Path(whole.replace("*", "_").replace("?", "_")).stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"the path {str(path)!r:.200} cannot be used ({cause}).") from None
    return whole


def _moved_agent(agent: AgentEntry, move: Callable[[Path], str]) -> AgentEntry:
    name, options = agent.name, agent.model_extra or {}
    if not isinstance(name, str):
        return agent
    if ".py:" in name:
        file, _, attribute = name.rpartition(":")
        name = f"{move(Path(file))}:{attribute}"
    # A bare name stays bare, as it may pick an entry by its label.
    folders = BUILT_IN[name].folders if name in BUILT_IN and options else ()
    paths = {option: options.get(option) or "." for option in folders}
    if python := interpreter_of(agent.name if Path(agent.name).is_absolute() else name, options):
        paths["python"] = python
    moved = {option: move(Path(str(path))) for option, path in paths.items()}
    return agent.model_copy(update={"name": name, **moved})


def _moved_model(model: ModelSettings, move: Callable[[Path], str]) -> ModelSettings:
    is_file = model.model.lower().endswith(".gguf") and ":" not in model.model
    if model.provider != "local" or not is_file:
        return model
    return model.model_copy(update={"name": f"local:{move(Path(model.model))}"})
