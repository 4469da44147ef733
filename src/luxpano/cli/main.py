"""The `luxpano` program. Each command lives in the module of its name, and imports its work only when it runs."""

from importlib import import_module

import typer

from luxpano import COMMANDS
from luxpano.core.errors import plain_messages

app = typer.Typer(
    help="Turn photographs into measured light.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name in COMMANDS:
    try:
        app.command(_name)(getattr(import_module(f"luxpano.cli.{_name}"), _name))
    except ModuleNotFoundError:
        continue


@app.callback()
def _group() -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    with plain_messages():
        app(arguments, prog_name="luxpano")
