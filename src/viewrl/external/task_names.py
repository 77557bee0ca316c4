"""Recognise a task under the names that other people give it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from viewrl.core.cards import TaskSpelling
from viewrl.core.registry import built_in, suite_card
from viewrl.external.score_text import plain, words


@dataclass(frozen=True)
class Match:
    """One of viewrl's tasks."""

    task: str
    variant: str  # what the name says besides the task, such as a version
    sure: bool  # False for a bare word such as "ant", which other suites use too


class TaskNames:
    """Finds the known task that a name means. Of two suites with such a task, the one listed first wins."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._suites: dict[str, dict[str, str]] = {}
        for task in known:
            suite, _, name = task.partition("/")
            self._suites.setdefault(suite, {}).setdefault(plain(name), task)
        self._spellings = {
            suite: suite_card(suite).spelling if suite in built_in("suites") else TaskSpelling()
            for suite in (*self._suites, *built_in("suites"))
        }
        self._found: dict[str, Match | None] = {}

    def find(self, name: str) -> Match | None:
        """The same for `cup_catch` and `Dmc-visual-ball_in_cup-catch`, or for `ALE/Pong-v5` and `atari_pong`."""
        if name not in self._found:
            matches = (self._in_suite(plain(name), suite) for suite in self._suites)
            self._found[name] = next(filter(None, matches), None) if len(name) < 200 else None
        return self._found[name]

    def suite(self, name: str) -> str | None:
        """The suite that a name such as `dm_control` or `atari100k` means."""
        return next((suite for suite in self._spellings if re.fullmatch(self._prefix(suite), plain(name))), None)

    def spell(self, name: str) -> str:
        """viewrl's name for a known task. Any other keeps its name and version, after its suite if it names one."""
        if match := self.find(name):
            return match.task
        if name.partition("/")[0] in self._spellings:
            return name
        for separator in reversed([*re.finditer("[-_/]", name[:30])]):
            if (suite := self.suite(name[: separator.start()])) and (rest := name[separator.end() :]):
                return f"{suite}/{rest}" if suite in self._suites else rest
        return name

    def _prefix(self, suite: str) -> str:
        return "|".join(filter(None, [self._spellings[suite].prefix, plain(suite)]))

    def _in_suite(self, name: str, suite: str) -> Match | None:
        spelling, tasks = self._spellings[suite], self._suites[suite]
        prefix = re.compile(self._prefix(suite))
        for start in ["", *(name[:end] for end in range(1, len(name)) if prefix.fullmatch(name, 0, end))]:
            rest = name.removeprefix(start)
            suffix = re.search(f"(?:{spelling.suffix})$", rest)
            for end in ("", suffix[0]) if suffix else ("",):
                bare = rest.removesuffix(end)
                others = [own + bare.removeprefix(old) for old, own in spelling.aliases.items() if bare.startswith(old)]
                if task := next((tasks[key] for key in (bare, *others) if key in tasks), None):
                    one_word = len(words(task.partition("/")[2])) == 1
                    return Match(task, start + end, bool(start or end) or not (spelling.common_words and one_word))
        return None
