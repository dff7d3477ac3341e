"""A class for each provider, which turns a `Request` into its wire format and back."""
