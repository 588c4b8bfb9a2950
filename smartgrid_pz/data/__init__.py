"""The bundled series, and the reader of users' own files."""
