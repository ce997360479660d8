"""Finds and reads Unbabel's checkpoints: ``hparams.yaml`` and ``checkpoints/model.ckpt``."""

import hashlib
import os
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from goldline import progress
from goldline.errors import InputError, listing, quoted
from goldline.frozen import frozen
from goldline.models import loading
from goldline.overwrites import protect

PURPOSE = "COMET"
_HPARAMS, _WEIGHTS = "hparams.yaml", "checkpoints/model.ckpt"
#: Whether each class of model reads a reference.
_CLASSES = {"regression_metric": True, "referenceless_regression_metric": False}
_OTHER_CLASSES = {
    "unified_metric": "a unified model, like CometKiwi",
    "xcomet_metric": "an XCOMET model",
    "ranking_metric": "a ranking model",
}
_ELSEWHERE = "Score with unbabel-comet, and bring its segment scores in with --item-scores."
#: Each encoder's class in transformers, and the tokenizer that it takes in place of its own.
_ENCODERS = {"XLM-RoBERTa": ("XLMRobertaModel", None), "MiniLM": ("BertModel", "xlm-roberta-base")}
_ACTIVATIONS = ("Tanh", "Sigmoid", "Softplus", "Softsign", "Hardtanh", "Mish", "Identity")


@frozen
class Settings:
    """``layer`` is None for a mix of all layers."""

    uses_reference: bool
    encoder: str
    layer: int | None
    sparsemax: bool
    layer_norm: bool
    pool: str
    activation: str
    final_activation: str | None


@frozen
class Checkpoint:
    name: str
    sha256: str
    settings: Settings
    weights: Mapping[str, Any]
    config: Any
    tokenizer: Any


def read_checkpoint(name: str) -> Checkpoint:
    """``name`` is a hub name, a model's folder, or a checkpoint file inside such a folder."""
    file = Path(os.path.expanduser(name))  # noqa: PTH111
    in_folder = file.suffix == ".ckpt" and file.is_file()
    folder = file.absolute().parent.parent if in_folder else loading.local_folder(name)
    hparams = _file(name, folder, _HPARAMS)
    declared = _declared(hparams)  # Before the weights, so that a refusal costs no download.
    path = file if in_folder else _file(name, folder, _WEIGHTS)
    protect(hparams, path)
    with progress.step(f"Loading {name}"):
        with path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        stored, weights = _unpickled(path)
    settings = _settings(declared, stored, path)
    config, tokenizer = _encoder_files(stored, hparams.parent, name)
    return Checkpoint(name, sha256, settings, weights, config, tokenizer)


def _file(name: str, folder: Path | None, file: str) -> Path:
    if folder is None:
        return loading.download(name, file, PURPOSE)
    if not (folder / file).is_file():
        raise InputError(
            f"There is no {file} here.",
            f"A COMET model's folder holds {_HPARAMS} and {_WEIGHTS}.",
            file=str(folder),
        )
    return folder / file


def _declared(path: Path) -> Mapping[str, Any]:
    yaml = loading.require("yaml", PURPOSE)
    try:
        declared = yaml.load(path.read_bytes(), yaml.BaseLoader)  # Builds only strings, whatever the tags.
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError("This isn't valid YAML.", "Fetch the model again.", file=str(path)) from error
    kind = declared.get("class_identifier") if isinstance(declared, dict) else None
    if not isinstance(kind, str):
        raise InputError("There is no class_identifier.", "Check that this is a COMET model.", file=str(path))
    if kind not in _CLASSES:
        raise InputError(
            f"This is {_OTHER_CLASSES.get(kind, f'a model of the class {quoted(kind)}')}, and goldline "
            "runs only COMET's regression models, with or without a reference.",
            _ELSEWHERE,
            file=str(path),
        )
    return dict(declared)


def _unpickled(path: Path) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """The settings and the tensors, by torch's restricted reader, which calls nothing that a file names."""
    torch = loading.require("torch", PURPOSE)
    try:
        # Lightning names its own classes in the trainer's state, which we don't need: a dict stands in.
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        trainers = [name for name in named if name.startswith(("pytorch_lightning.", "lightning_fabric."))]
        if others := sorted(set(named) - set(trainers)):
            raise InputError(
                f"This checkpoint holds more than numbers ({listing(others, 2)}), so loading it could "
                "run code.",
                "If you trust it, save only its state_dict and hyper_parameters to a new file.",
                file=str(path),
            )
        with torch.serialization.safe_globals([(OrderedDict, name) for name in trainers]):
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        weights = content["state_dict"]
        return dict(content["hyper_parameters"]), {
            key: tensor.float() for key, tensor in weights.items() if tensor.is_floating_point()
        }
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(
            "This is no COMET checkpoint, or it is damaged.",
            "Fetch it again; a Git clone without LFS holds only a pointer to it.",
            file=str(path),
        ) from error


def _settings(declared: Mapping[str, Any], stored: Mapping[str, Any], path: Path) -> Settings:
    """The checkpoint's own settings win over the YAML's, and the defaults are unbabel-comet's."""

    def choice(key: str, default: str | None, choices: tuple[object, ...]) -> Any:
        value = stored.get(key, default)
        value = value.title() if "activation" in key and isinstance(value, str) else value
        if value not in choices:
            raise InputError(
                f"The model's {key} is {quoted(str(value))}, and goldline runs only "
                f"{listing(filter(None, choices), 9)}.",
                _ELSEWHERE,
                file=str(path),
            )
        return value

    layer = stored.get("layer", "mix")
    if layer != "mix" and (type(layer) is not int or layer < 0):
        raise InputError(f"The model's layer is {quoted(str(layer))}.", _ELSEWHERE, file=str(path))
    # The one setting that the YAML overrides: it marks models that were trained with softmax by mistake.
    patched = declared.get("layer_transformation") == "sparsemax_patch"
    return Settings(
        uses_reference=_CLASSES[declared["class_identifier"]],
        encoder=_ENCODERS[choice("encoder_model", "XLM-RoBERTa", tuple(_ENCODERS))][0],
        layer=None if layer == "mix" else layer,
        sparsemax=stored.get("layer_transformation") == "sparsemax" and not patched,
        layer_norm=bool(stored.get("layer_norm", True)),
        pool=choice("pool", "avg", ("avg", "max", "cls")),
        activation=choice("activations", "Tanh", _ACTIVATIONS),
        final_activation=choice("final_activation", None, (None, *_ACTIVATIONS)),
    )


def _encoder_files(stored: Mapping[str, Any], folder: Path, name: str) -> tuple[Any, Any]:
    """The encoder's shape and tokenizer, which a checkpoint only names. A folder 'encoder' wins."""
    source = str(stored.get("pretrained_model", "xlm-roberta-large"))
    words = _ENCODERS[stored.get("encoder_model", "XLM-RoBERTa")][1] or source
    if (folder / "encoder").is_dir():
        source = words = str(folder / "encoder")
    try:
        return loading.load_config(source, PURPOSE), loading.load_tokenizer(words, PURPOSE)
    except InputError as error:
        raise InputError(
            f"{name} needs its encoder's configuration and tokenizer. {error.cause}",
            f"Put that model's config.json and tokenizer.json in a folder 'encoder' beside {_HPARAMS}.",
        ) from error
