"""Refuse a card that lacks a fact, or that states one wrongly."""

import difflib
import inspect
from collections.abc import Collection
from typing import get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from viewrl.core import cards
from viewrl.core.cards import Card, LearnerCard, MethodCard, SuiteCard
from viewrl.core.env_settings import EnvSettings
from viewrl.core.errors import UserError, suggest


def check_complete(card: type[Card], where: str) -> None:
    """Every fact without a default must be stated."""
    declared = {fact for base in card.__mro__ for fact in inspect.get_annotations(base)}
    if missing := {fact for fact in declared if not hasattr(card, fact)} | card.__abstractmethods__:
        raise UserError(f"{where} does not state {', '.join(sorted(missing))}. viewrl/core/cards.py explains each.")


def check_values(card: type[Card], where: str, methods: Collection[str]) -> None:
    """Every fact must have its declared type, and no name may be a near miss of a fact's."""
    base = next(base for base in card.__mro__ if base.__module__ == cards.__name__)
    facts = {name: hint for name, hint in get_type_hints(base).items() if name != "kind"}
    for name, hint in facts.items():
        try:
            TypeAdapter(hint).validate_python(getattr(card, name))
        except ValidationError as error:
            raise UserError(f"{where}.{name}: {error.errors()[0]['msg']}, got {getattr(card, name)!r}.") from None
    known = {*facts, *dir(base)}
    for name in vars(card).keys() - known:
        if not name.startswith("_") and (close := difflib.get_close_matches(name, known, n=1, cutoff=0.85)):
            raise UserError(f"{where}.{name}: a card has no such fact. Did you mean '{close[0]}'?")
    _check_settings(card, where)
    if issubclass(card, MethodCard) and (unknown := sorted(set(card.builds_on) - set(methods))):
        raise UserError(f"{where}.builds_on: '{unknown[0]}' is no method of viewrl's. {suggest(unknown[0], methods)}")
    renderings = get_args(EnvSettings.model_fields["rendering"].annotation)
    if issubclass(card, SuiteCard) and set(card.cost.view_seconds) != set(renderings):
        raise UserError(f"{where}.cost: view_seconds needs the keys {' and '.join(renderings)}.")


def _check_settings(card: type[Card], where: str) -> None:
    """A run stores its settings as JSON, so they must come back from it unchanged."""
    try:
        card.settings.model_validate(card.settings().model_dump(mode="json"))
    except ValidationError as failure:
        error = failure.errors()[0]
        fix = (
            "needs a default"
            if error["type"] == "missing"
            else (f"cannot be read back ({error['msg']}). Use numbers, text, booleans, Literal, list and dict only")
        )
        raise UserError(f"{where}: the setting '{error['loc'][0]}' {fix}.") from None
    if issubclass(card, LearnerCard) and "discount" not in card.settings.model_fields:
        raise UserError(f"{where}: a learner's settings must have a `discount`.")
