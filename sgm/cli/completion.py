import click
from click.shell_completion import get_completion_class

from sgm.cli.base import subcommand


@subcommand(
    'eval "$(sgm completion bash)"    # in ~/.bashrc\nsgm completion fish > ~/.config/fish/completions/sgm.fish'
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print the script that completes sgm's commands in a shell."""
    completion = get_completion_class(shell)
    assert completion is not None
    click.echo(
        completion(click.get_current_context().find_root().command, {}, "sgm", "_SGM_COMPLETE").source()
    )
