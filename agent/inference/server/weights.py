"""Downloads an XLM-RoBERTa model and converts it to CTranslate2's int8 format, once per machine."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from ctranslate2 import specs
from filelock import FileLock

from agent.inference.catalog import LOCAL_MODELS
from agent.inference.embeddings import Vectors
from agent.inference.errors import InferenceError, InferenceFailure
from agent.inference.provision import model_folder

Weights = dict[str, Vectors]

FILES = ("config.json", "tokenizer.json", "model.safetensors")
# RoBERTa counts positions from just after its padding token.
FIRST_POSITION = 2


def prepared_model(name: str) -> Path:
    """The folder of the converted model. It appears whole or not at all."""
    folder = model_folder(name)
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            # Kept after a failure, so that the next start need not fetch the finished files again.
            download = Path(f"{folder}.download")
            _download(name, download)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                converted = Path(scratch) / "model"
                _convert_or_discard(name, download, converted)
                converted.rename(folder)
            shutil.rmtree(download)
    return folder


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download  # Only a first start needs it.

    print(f"Downloading the model {name}. This happens once.", file=sys.stderr, flush=True)
    for filename in FILES:
        try:
            hf_hub_download(name, filename, local_dir=folder)
        except Exception as error:  # The hub client lets its transport's many error types through.
            message = (
                f"Could not download the model {name} ({type(error).__name__}): "
                "check the connection and the free disk space, set HF_ENDPOINT to a mirror, "
                "or run `hrassistant install_bundle`."
            )
            raise InferenceError(InferenceFailure.SETUP_FAILED, message) from None


def _convert_or_discard(name: str, download: Path, target: Path) -> None:
    try:
        convert(download, target)
    except (ValueError, KeyError, safetensors.SafetensorError):
        shutil.rmtree(download)  # Or the next start would find the same bad files, and fetch nothing.
        message = f"What was downloaded is not the model {name}: check HF_ENDPOINT and any proxy."
        raise InferenceError(InferenceFailure.SETUP_FAILED, message) from None


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_text())
    weights = _read_weights(source / "model.safetensors")
    spec = specs.TransformerEncoderModelSpec(_encoder_spec(config, weights))
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    # We pass token ids, so the vocabulary only has to be of the right size.
    spec.register_vocabulary(["<unk>", *map(str, range(1, spec.get_vocabulary_size()))])
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)
    head: dict[str, Any] = {
        key.removeprefix("classifier."): value for key, value in weights.items() if key.startswith("classifier.")
    }
    if head:
        np.savez(target / "head.npz", **head)


def _read_weights(path: Path) -> Weights:
    weights: Weights = {}
    for key, tensor in safetensors.deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
        if tensor["dtype"] == "BF16":  # NumPy has no such type; it is the upper half of a float32.
            values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        elif tensor["dtype"] == "F32":
            values = np.frombuffer(tensor["data"], np.float32)
        else:
            continue
        weights[key.removeprefix("roberta.")] = values.reshape(tensor["shape"])
    return weights


def _encoder_spec(config: dict[str, Any], weights: Weights) -> Any:
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of type 0, so that embedding can be folded into the positions.
    positions = weights["embeddings.position_embeddings.weight"][FIRST_POSITION:]
    encoder.position_encodings.encodings = positions + weights["embeddings.token_type_embeddings.weight"][0]
    _fill_norm(encoder.layernorm_embedding, weights, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at = f"encoder.layer.{number}"
        projections = [f"{at}.attention.self.{part}" for part in ("query", "key", "value")]
        _fill_linear(layer.self_attention.linear[0], weights, *projections)
        _fill_linear(layer.self_attention.linear[1], weights, f"{at}.attention.output.dense")
        _fill_norm(layer.self_attention.layer_norm, weights, f"{at}.attention.output.LayerNorm")
        _fill_linear(layer.ffn.linear_0, weights, f"{at}.intermediate.dense")
        _fill_linear(layer.ffn.linear_1, weights, f"{at}.output.dense")
        _fill_norm(layer.ffn.layer_norm, weights, f"{at}.output.LayerNorm")
    return encoder


def _fill_linear(linear: Any, weights: Weights, *names: str) -> None:
    linear.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
    linear.bias = np.concatenate([weights[f"{name}.bias"] for name in names])


def _fill_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma = weights[f"{name}.weight"]
    norm.beta = weights[f"{name}.bias"]


def main() -> None:
    """Prepare every model. The cause of a failure goes to stdout."""
    # It logs every retry of a download, and our own message says what to do about a failed one.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        for name in LOCAL_MODELS:
            prepared_model(name)
    except InferenceError as error:
        print(error)
    except OSError as error:
        print(f"The models cannot be stored in {model_folder(name).parent} ({error.strerror}): set HRASSISTANT_CACHE.")
    except KeyboardInterrupt:
        print("The download was interrupted.")
    else:
        return
    sys.exit(1)


if __name__ == "__main__":
    main()
