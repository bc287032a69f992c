"""`statecast author`"""

import os
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from statecast import extras
from statecast.errors import InputError

if TYPE_CHECKING:
    from statecast.chat.contract import Chat
    from statecast.media.pictures import Photo
    from statecast_engine.authoring.author import Grammar
    from statecast_engine.authoring.lifting import Setting

_PANEL = "Model"
KEY_VARIABLE = "STATECAST_API_KEY"
_NEEDED = ("torch", "transformers", "diffusers", "llguidance")


class GrammarFlag(StrEnum):
    FULL = "full"
    NARROW = "narrow"


def author(
    description: Annotated[
        str, typer.Argument(metavar="DESCRIPTION", help="The game, or with --edit the change.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="WORLD.yaml", help="Where to write the program."),
    ] = None,
    image: Annotated[
        Path | None, typer.Option(metavar="REFERENCE", help="A picture to set the game in.")
    ] = None,
    edit: Annotated[
        Path | None, typer.Option(metavar="WORLD", help="Change this world; without -o, in place.")
    ] = None,
    grammar: Annotated[
        GrammarFlag | None,
        typer.Option(
            case_sensitive=False,
            show_default="full and then narrow at an endpoint, else narrow",
            help="The whole language, or short questions that a small model can answer.",
        ),
    ] = None,
    tries: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="For each grammar, before giving up.")
    ] = 3,
    seed: Annotated[
        int, typer.Option(metavar="S", min=0, max=2**62, help="For the world and a local model.")
    ] = 0,
    endpoint: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="STATECAST_CHAT_ENDPOINT",
            rich_help_panel=_PANEL,
            help="An OpenAI-compatible server, such as http://127.0.0.1:8080/v1.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            rich_help_panel=_PANEL,
            help="The endpoint's model; without one, a folder or a model on huggingface.co.",
        ),
    ] = None,
    key_env: Annotated[
        str,
        typer.Option(
            metavar="VARIABLE", rich_help_panel=_PANEL, help="What holds the endpoint's key."
        ),
    ] = KEY_VARIABLE,
    timeout: Annotated[
        int,
        typer.Option(
            metavar="SECONDS", min=1, max=86_400, rich_help_panel=_PANEL, help="For each answer."
        ),
    ] = 600,
    max_tokens: Annotated[
        int, typer.Option(metavar="N", min=1, rich_help_panel=_PANEL, help="Of each answer.")
    ] = 4096,
    detector: Annotated[
        str,
        typer.Option(metavar="NAME", rich_help_panel=_PANEL, help="What finds things in --image."),
    ] = "facebook/detr-resnet-50",
    device: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="a GPU if there is one",
            rich_help_panel=_PANEL,
            help="For a local model and the detector.",
        ),
    ] = None,
) -> None:
    """Have a language model write a world program, or change one."""
    from statecast.chat.replies import printable
    from statecast.cli.progress import tell, with_signs_of_life
    from statecast.media.pictures import read_photo
    from statecast_engine.authoring import filing
    from statecast_engine.authoring.author import Author, request_text

    request_text(description)
    if not (output := output or edit):
        raise InputError("say where to write the world, with -o WORLD.yaml")
    if edit and image:
        raise InputError("--image starts a new world, so it cannot go with --edit")
    if not endpoint and not model:
        raise InputError(
            "name a model: --endpoint URL for a server, or a local one such as "
            "--model HuggingFaceTB/SmolLM2-1.7B-Instruct"
        )
    if image or not endpoint:
        extras.require("author", "a local model or --image", *_NEEDED)
    original = filing.Original.read(edit) if edit else None
    photo = read_photo(image) if image else None
    filing.check_output(output, edit, image)
    grammars: list[Grammar] = ["full", "narrow"] if endpoint else ["narrow"]

    chat: Chat
    if endpoint:
        from statecast.chat.endpoint import Endpoint

        key = key_in(key_env)
        chat = Endpoint(
            endpoint, model, key=key, timeout=timeout, max_tokens=max_tokens, needs_sight=False
        )
    else:
        tell(f"loading {model}")
        from statecast_neural.pretrained.chat import LocalChat

        chat = LocalChat(str(model), device, seed=seed, max_tokens=max_tokens)
    writer = Author(
        with_signs_of_life(chat, "waiting for the model"),
        [grammar.value] if grammar else grammars,
        tries,
        tell,
    )
    if original:
        authored = writer.edit(original.text, description)
        print(original.difference(authored.text), end="")
        text = original.carried(authored.text, output)
    else:
        setting = _setting(photo, detector, device) if photo else None
        reference = filing.path_from(output, image) if image else None
        authored = writer.write(description, setting, reference, seed)
        text = authored.text
    for warning in authored.warnings:
        tell(printable(warning.describe(str(output)), 1000))
    if backup := filing.write_keeping(output, text):
        print(f"kept the old file as {backup}")
    print(f"wrote {output}")


def key_in(variable: str) -> str:
    if variable != KEY_VARIABLE and not os.environ.get(variable):
        # Its value is not repeated: it may be the key itself.
        raise InputError("--key-env takes the name of an environment variable that is set")
    return os.environ.get(variable, "")


def _setting(photo: "Photo", detector: str, device: str | None) -> "Setting":
    from statecast.cli.progress import tell

    tell(f"looking at the picture with {detector}")
    from statecast_engine.authoring.lifting import lift
    from statecast_neural.pretrained.detector import Detector

    setting = lift(photo, Detector(detector, device)(photo.rgb))
    counts = Counter(thing.name for thing in setting.things)
    found = ", ".join(f"{count} {name}" for name, count in counts.items())
    tell(f"found {found or 'nothing that the detector knows; the picture is only the reference'}")
    return setting
