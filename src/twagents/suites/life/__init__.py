"""A long life in several houses, told in several voices: `errands`, and version 2 of `house`."""
