"""The config file as the daemon last read it."""

import os
import time
from contextlib import suppress
from pathlib import Path

from canvasd import config
from canvasd.daemon.log import log
from canvasd.stores.paths import file_mark


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings: config.Config | None = None  # None while the file does not load
        self._problems: list[str] = []
        self._mark: str | None = None

    @property
    def status(self) -> str:
        if self.settings is None:
            return "paused: the config does not load"
        return "enabled" if self.settings.enabled else "disabled"

    def changed(self) -> bool:
        return file_mark(str(self.path)) != self._mark

    def saved_at(self) -> float:
        now = time.time()
        with suppress(OSError):
            return min(now, os.stat(self.path).st_ctime)
        return now

    def load(self) -> None:
        self._mark = file_mark(str(self.path))  # first, so that an edit made while we read is seen next time
        try:
            self.settings, self._problems = config.load(self.path), []
        except config.ConfigError as error:
            if error.problems != self._problems:
                log.error("config.paused", problems=error.problems)
            self.settings, self._problems = None, error.problems
            return
        log.info("config.loaded", path=str(self.path), enabled=self.settings.enabled)
        for warning in self.settings.warnings:
            log.warning("config.warning", warning=warning)
