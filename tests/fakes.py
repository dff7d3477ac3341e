"""Parts for testing one piece without a run."""

from langchain_core.embeddings import Embeddings
from scripted import word_vector

from twagents.agents.prompt import Prompter
from twagents.models.meter import Meter
from twagents.models.providers.openai import OpenAIProvider
from twagents.models.settings import ModelSettings
from twagents.trace.recorder import Recorder


class WordEmbedder(Embeddings):
    def embed_documents(self, texts):
        return [word_vector(text, 256) for text in texts]

    def embed_query(self, text):
        return word_vector(text, 256)


def harness(server, memory_tokens=512):
    """The services of an agent whose model is `server`."""
    settings, recorder = ModelSettings(**server.settings(retries=0)), Recorder()
    provider = OpenAIProvider(settings)
    meter = Meter(lambda: provider, settings, recorder)
    prompter = Prompter("Play.", memory_tokens, meter, recorder)
    return {"meter": meter, "prompter": prompter, "recorder": recorder}
