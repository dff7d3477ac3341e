"""The `local:` provider: llama.cpp on loopback, for as long as a run needs it."""
