"""Stages of long work, as log records: the library stays quiet unless someone listens."""

import logging

LOGGER = logging.getLogger("forewarn")


def announce(stage: str) -> None:
    LOGGER.info(stage)
