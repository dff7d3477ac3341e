"""Files from the Hugging Face hub, fetched once and then read with no network."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache

from twagents.errors import InputError


def hub_file(repo: str, name: str) -> Path:
    with _hub_errors(repo):
        cached = try_to_load_from_cache(repo, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(repo, name))


def hub_listing(repo: str) -> list[str]:
    with _hub_errors(repo):
        return sorted(list_repo_files(repo))


@contextmanager
def _hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f'cannot get "{repo}" from huggingface.co ({cause}). Check the name and the connection.'
        ) from error
