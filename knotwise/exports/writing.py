"""Write files whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from splr.errors import InputError


def write_files(folder: Path, files: Mapping[str, bytes], overwrite: bool) -> None:
    """Write everything aside first, then rename: a new folder in one step, an existing one file by file."""
    if not overwrite and (taken := [name for name in files if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]} exists already. Choose another name, or add --overwrite to replace it.")
    try:
        with _staging(folder if folder.exists() else folder.parent) as staging:
            for name, content in files.items():
                (staging / name).parent.mkdir(exist_ok=True)
                (staging / name).write_bytes(content)
            if not folder.exists():
                staging.rename(folder)
                return
            for name in files:
                (folder / name).parent.mkdir(exist_ok=True)
                (staging / name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Close its open files, or choose another place."
        ) from error


@contextmanager
def _staging(parent: Path) -> Iterator[Path]:
    # Not tempfile: its folders are private to the user, and this one may become the output folder.
    staging = parent / f".knotwise-{uuid.uuid4().hex}"
    staging.mkdir(parents=True)
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)
