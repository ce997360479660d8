"""Shell completion by click, extended to offer file names for text arguments that may name a file."""

from typing import NoReturn

import click
from click.shell_completion import CompletionItem

_MAY_BE_A_FILE = ("FILE", "SYSTEM", "MODEL", "DIR")


class _NameOrPath(click.types.StringParamType):
    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]


def complete(group: click.Group) -> NoReturn:
    _offer_files(group)
    group.main(prog_name="goldline")


def _offer_files(command: click.Command) -> None:
    for parameter in command.params:
        if parameter.type is click.STRING and any(
            word in (parameter.metavar or "") for word in _MAY_BE_A_FILE
        ):
            parameter.type = _NameOrPath()
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if (inner := command.get_command(context, name)) is not None:
                _offer_files(inner)
