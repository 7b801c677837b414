"""Groups of commands, in which each group and each command takes the shared settings."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import typer
from typer.core import TyperCommand, TyperGroup

from vdp_chain.cli.runtime.invocation import Invocation
from vdp_chain.cli.runtime.settings import shared_options

_Function = TypeVar("_Function", bound=Callable[..., Any])

_PASSPHRASES = "Passphrases come from a prompt, VDP_PASSPHRASE or VDP_PASSPHRASE_FILE."


class _Command(TyperCommand):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A command's own option keeps its meaning, as --server does in `export-wallet`.
        own = {each.name for each in self.params}
        self.params += [each for each in shared_options() if each.name not in own]


class _Group(TyperGroup):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += shared_options()


class Commands(typer.Typer):
    """A group of commands with plain help, which all take the shared settings."""

    def __init__(self, description: str | None = None) -> None:
        super().__init__(
            cls=_Group,
            help=description,
            epilog=_PASSPHRASES,
            rich_markup_mode=None,
            add_completion=False,
            pretty_exceptions_enable=False,
        )

    def command(self, *args: Any, **kwargs: Any) -> Callable[[_Function], _Function]:
        """Register a command. Its first parameter, `cli`, gets the run's `Invocation`."""
        register = super().command(*args, cls=_Command, epilog=_PASSPHRASES, **kwargs)

        def with_invocation(function: _Function) -> _Function:
            @functools.wraps(function)
            def run(cli: typer.Context, **options: Any) -> None:
                function(Invocation.of(cli), **options)

            # Typer hands its context to whichever parameter has that type.
            run.__annotations__ = function.__annotations__ | {"cli": typer.Context}
            register(run)
            return function

        return with_invocation
