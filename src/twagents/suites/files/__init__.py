"""Games that users bring."""
