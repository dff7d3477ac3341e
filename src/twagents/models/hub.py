"""Files from the Hugging Face hub, fetched once and then read with no network."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

from twagents.errors import InputError

REVISIONS = {
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
}
"""The commit of each repository on which published figures rest. Others follow `main`."""


def hub_file(repo: str, name: str) -> Path:
    revision = REVISIONS.get(repo)
    with _hub_errors(repo):
        cached = try_to_load_from_cache(repo, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repo, name, revision=revision))


def hub_text(repo: str, name: str) -> str | None:
    """None if the repository has no such file. The hub's cache remembers that too."""
    revision = REVISIONS.get(repo)
    with _hub_errors(repo):
        path = try_to_load_from_cache(repo, name, revision=revision)
        try:
            path = path or hf_hub_download(repo, name, revision=revision)
        except RemoteEntryNotFoundError:
            return None
        except LocalEntryNotFoundError:
            # A mirror's 404 arrives as this, and so does a lost connection.
            if name in list_repo_files(repo, revision=revision):
                raise
            return None
        return Path(path).read_text("utf-8-sig", "replace") if isinstance(path, str) else None


def hub_listing(repo: str) -> list[str]:
    with _hub_errors(repo):
        return sorted(list_repo_files(repo, revision=REVISIONS.get(repo)))


@contextmanager
def _hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f'cannot get "{repo}" from huggingface.co ({cause}). Check the name and the connection.'
        ) from error
