"""A module a task: its input, its default metrics and its baselines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from goldline.errors import unknown_choice

if TYPE_CHECKING:
    from goldline.tasks.base import Task

#: Each is a module here, with a class of the same name, capitalised.
TASK_NAMES = ("classification", "tagging", "entities", "translation", "transcription")


def task_class(name: str) -> "type[Task[Any]]":
    if name not in TASK_NAMES:
        raise unknown_choice("task", str(name), TASK_NAMES)
    found: type[Task[Any]] = getattr(import_module(f"goldline.tasks.{name}.task"), name.capitalize())
    return found
