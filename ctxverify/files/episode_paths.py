"""The names of the files in a directory of certificates."""

from pathlib import Path


def get_episode_path(directory: Path, index: int) -> Path:
    """Return the path of the certificate of episode `index`."""
    return directory / f"episode-{index:05d}.json"
