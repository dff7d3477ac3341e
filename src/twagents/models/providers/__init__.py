"""Each provider turns a `Request` into a call of its API, and the answer into a `Reply`."""
