"""The preset scenarios, and the format of scenario files."""
