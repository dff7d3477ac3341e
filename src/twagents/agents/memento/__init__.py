"""Our own agent on Memento's message protocol."""
