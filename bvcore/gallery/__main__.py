"""Command line of the gallery."""

from pathlib import Path

import click
from matplotlib.figure import Figure

from bvcore.gallery.figures import FIGURES


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(FIGURES)))
@click.option(
    "--out",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    default=".",
    help="Folder for the pictures. The default is the current one.",
)
def main(names: tuple[str, ...], out: Path) -> None:
    """Run the named experiments, or all of them: print their numbers, and draw each as NAME.png."""
    out.mkdir(parents=True, exist_ok=True)
    for name in names or FIGURES:
        figure = Figure(figsize=(10, 3.8), dpi=100, layout="constrained")
        click.echo(FIGURES[name](*figure.subplots(1, 2)))
        figure.savefig(out / f"{name}.png")
        click.echo(f"Wrote {out / name}.png\n")


if __name__ == "__main__":
    main(prog_name="python -m bvcore.gallery")
