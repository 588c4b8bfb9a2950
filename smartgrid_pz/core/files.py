"""Writing results so that an interrupted run leaves no half-written file."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path

FilePath = str | os.PathLike[str]


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Write each file beside its place, then move them all in."""
    for path in contents:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder; give the name of a file to write")
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.part") for path in contents}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
