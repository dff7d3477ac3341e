import pytest
from models.apis import KEY, Anthropic, Bedrock, Mock, Ollama, OpenAI, marked


@pytest.fixture
def dummy_credentials(monkeypatch, tmp_path):
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "OLLAMA_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("FULL", "RELATIVE"):
        monkeypatch.delenv(f"AWS_CONTAINER_CREDENTIALS_{name}_URI", raising=False)
    for name in ("AWS_DEFAULT_REGION", "AWS_WEB_IDENTITY_TOKEN_FILE", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    for name in (
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
    ):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(params=marked(OpenAI, Anthropic, Bedrock, Ollama))
def mock(request, dummy_credentials, waits):
    server = Mock(request.param())
    yield server
    server.close()


@pytest.fixture
def waits(monkeypatch):
    """The seconds between tries, which are noted and not spent."""
    seconds = []
    monkeypatch.setattr("twagents.models.providers.failures.sleep", seconds.append)
    return seconds
