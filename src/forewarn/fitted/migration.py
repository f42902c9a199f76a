"""Bring the members of an older model file up to the current format."""

from collections.abc import Callable
from typing import Any

from forewarn.fitted.tree_text import trees_from_texts


def _trees_as_arrays(model: Any, members: dict[str, bytes]) -> None:
    """Format 1 kept each fold's trees as LightGBM's text, in a member of its own."""
    if trees := model["scorer"]["trees"]:
        texts = [members[name].decode() for name in trees["texts"]]
        model["scorer"]["trees"] = trees_from_texts(trees["inputs"], texts)


MIGRATIONS: dict[int, Callable[[Any, dict[str, bytes]], None]] = {1: _trees_as_arrays}
"""For each old format, what changes its parsed `model.json`, in place, into that of the next format."""
