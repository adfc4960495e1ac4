"""Downloads a BERT or XLM-RoBERTa model and converts it to CTranslate2's int8 format, once per machine."""

import hashlib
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
from tokenizers import Tokenizer

from agent.inference.catalog import (
    LOCAL_EMBEDDER,
    LOCAL_EMBEDDER_VARIABLE,
    LOCAL_MODELS,
    LOCAL_RERANKER,
    LOCAL_RERANKER_VARIABLE,
    REVISIONS,
    WEIGHT_DIGESTS,
    local_embedder,
    local_reranker,
)
from agent.inference.embeddings import Vectors
from agent.inference.errors import InferenceError, InferenceFailure
from agent.inference.provision import WRONG_CHOICE, model_folder
from agent.inference.server.layout import (
    ACTIVATIONS,
    DESCRIPTIONS,
    HEAD_FILE,
    UnsupportedModel,
    first_position,
    has_token_types,
    read_layout,
    require_embedder,
    require_reranker,
    require_supported,
)
from hrassistant.runtime.errors import SetupError

Weights = dict[str, Vectors]

CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
FLOATS = {"F32": np.float32, "F16": np.float16}
# The hub answers 401 for a name that does not exist, and mirrors answer 403.
ABSENT = (401, 403, 404)


def prepare_models() -> None:
    """Every model that the settings call for. Raises SetupError for a chosen one that cannot do its job."""
    for name in LOCAL_MODELS:
        prepared_model(name)
    for variable, choice, shipped, require_fit in [
        (LOCAL_EMBEDDER_VARIABLE, local_embedder(), LOCAL_EMBEDDER, require_embedder),
        (LOCAL_RERANKER_VARIABLE, local_reranker(), LOCAL_RERANKER, require_reranker),
    ]:
        try:
            if choice and choice != shipped:
                require_fit(prepared_model(choice))
        except UnsupportedModel as cause:
            raise SetupError(f"{variable} names {choice}, which cannot be used: {cause}.") from None


def prepared_model(name: str) -> Path:
    """The folder of the converted model. It appears whole or not at all. `name` is the hub's, or an absolute path."""
    folder = model_folder(name)
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                converted = Path(scratch) / "model"
                if Path(name).is_absolute():
                    _convert_chosen(name, Path(name), converted)
                else:
                    _download_and_convert(name, Path(f"{folder}.download"), converted)
                converted.rename(folder)
    return folder


def _download_and_convert(name: str, download: Path, target: Path) -> None:
    """`download` is kept only after a failure of the network, so that finished files need not be fetched again."""
    print(f"Downloading the model {name}. This happens once.", file=sys.stderr, flush=True)
    try:
        if name in LOCAL_MODELS:
            _download_shipped(name, download)
            convert(download, target)
        else:
            _download_chosen(name, download)
            _convert_chosen(name, download, target)
    except UnsupportedModel:
        shutil.rmtree(download, ignore_errors=True)
        raise
    except (ValueError, KeyError, safetensors.SafetensorError):
        shutil.rmtree(download)  # Or the next start would find the same bad files, and fetch nothing.
        message = f"What was downloaded is not the model {name}: check HF_ENDPOINT and any proxy."
        raise InferenceError(InferenceFailure.SETUP_FAILED, message) from None
    shutil.rmtree(download)


def _download_shipped(name: str, folder: Path) -> None:
    if all(_fetch(name, filename, folder, REVISIONS[name]) for filename in FILES):
        return
    # Some mirrors hold only the main branch.
    if not all(_fetch(name, filename, folder) for filename in FILES):
        raise _not_downloaded(name, "not found")
    with (folder / WEIGHTS).open("rb") as weights:
        is_tested = hashlib.file_digest(weights, "sha256").hexdigest() == WEIGHT_DIGESTS[name]
    # Stored vectors and every threshold assume those very weights.
    if not is_tested:
        shutil.rmtree(folder)
        raise _not_downloaded(name, f"the revision {REVISIONS[name]} is missing, and the latest has other weights")


def _download_chosen(name: str, folder: Path) -> None:
    if not _fetch(name, CONFIG, folder):
        raise UnsupportedModel("the hub has no such model, or it needs HF_TOKEN. A folder needs its absolute path")
    # Before the weights, which may be gigabytes.
    require_supported(json.loads((folder / CONFIG).read_bytes()))
    for filename in (*DESCRIPTIONS, TOKENIZER, WEIGHTS):
        _fetch(name, filename, folder)


def _fetch(name: str, filename: str, folder: Path, revision: str | None = None) -> bool:
    """False if there is no such file."""
    from huggingface_hub import errors, hf_hub_download  # Only a first start needs it.

    try:
        hf_hub_download(name, filename, revision=revision, local_dir=folder)
    except errors.HFValidationError:
        return False
    except Exception as error:  # The hub client lets its transport's many error types through.
        responses = [getattr(each, "response", None) for each in (error, error.__cause__)]
        if any(getattr(each, "status_code", 0) in ABSENT for each in responses):
            return False
        raise _not_downloaded(name, type(error).__name__) from None
    return True


def _not_downloaded(name: str, cause: str) -> InferenceError:
    message = (
        f"Could not download the model {name} ({cause}): "
        "check the connection and the free disk space, set HF_ENDPOINT to a mirror, "
        "or run `hrassistant install_bundle`."
    )
    return InferenceError(InferenceFailure.SETUP_FAILED, message)


def _convert_chosen(name: str, source: Path, target: Path) -> None:
    if missing := [filename for filename in FILES if not (source / filename).is_file()]:
        raise UnsupportedModel(f"it has no {' or '.join(missing)}")
    try:
        Tokenizer.from_file(str(source / TOKENIZER))
    except Exception:  # The library raises nothing narrower.
        raise UnsupportedModel(f"its {TOKENIZER} cannot be read") from None
    try:
        require_supported(json.loads((source / CONFIG).read_bytes()))
        layout = read_layout(name, source)
        convert(source, target)
    except KeyError as error:
        raise UnsupportedModel(f"its files lack {error}") from None
    except (ValueError, TypeError, AttributeError, safetensors.SafetensorError) as error:
        raise UnsupportedModel(f"its files cannot be read ({error})") from None
    layout.save(target)


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / CONFIG).read_bytes())
    weights = _read_weights(source / WEIGHTS)
    head = _head(weights)
    spec = specs.TransformerEncoderModelSpec(_encoder_spec(config, weights))
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    # We pass token ids, so the vocabulary only has to be of the right size.
    spec.register_vocabulary(["<unk>", *map(str, range(1, spec.get_vocabulary_size()))])
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    shutil.copy(source / TOKENIZER, target)
    if head:
        np.savez(target / HEAD_FILE, **head)


def _head(weights: Weights) -> dict[str, Any]:
    """A cross-encoder's two last layers, under RoBERTa's names. In BERT, the first of them is the pooler."""
    if "classifier.out_proj.weight" in weights:
        layers = {"dense": "classifier.dense", "out_proj": "classifier.out_proj"}
    elif "classifier.weight" in weights:
        layers = {"dense": "pooler.dense", "out_proj": "classifier"}
    else:
        return {}
    head = {f"{ours}.{part}": weights[f"{its}.{part}"] for ours, its in layers.items() for part in ("weight", "bias")}
    if (labels := len(head["out_proj.bias"])) != 1:
        raise UnsupportedModel(f"it gives {labels} labels, and a reranker gives one score")
    return head


def _read_weights(path: Path) -> Weights:
    weights: Weights = {}
    for key, tensor in safetensors.deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
        if tensor["dtype"] == "BF16":  # NumPy has no such type; it is the upper half of a float32.
            values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        elif tensor["dtype"] in FLOATS:
            values = np.frombuffer(tensor["data"], FLOATS[tensor["dtype"]]).astype(np.float32, copy=False)
        else:
            continue
        weights[key.removeprefix("roberta.").removeprefix("bert.")] = values.reshape(tensor["shape"])
    return weights


def _encoder_spec(config: dict[str, Any], weights: Weights) -> Any:
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation[ACTIVATIONS[config.get("hidden_act", "gelu")]],
        num_source_embeddings=2 if has_token_types(config) else 1,
        embeddings_merge=specs.EmbeddingsMerge.ADD if has_token_types(config) else specs.EmbeddingsMerge.CONCAT,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    positions = weights["embeddings.position_embeddings.weight"][first_position(config) :]
    token_types = weights["embeddings.token_type_embeddings.weight"]
    if has_token_types(config):
        encoder.embeddings[1].weight = token_types
    else:  # Every token is of type 0, so that embedding can be folded into the positions.
        positions = positions + token_types[0]
    encoder.position_encodings.encodings = positions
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
        prepare_models()
    except SetupError as error:
        print(error)
        sys.exit(WRONG_CHOICE)
    except InferenceError as error:
        print(error)
    except OSError as error:
        folder = model_folder(LOCAL_MODELS[0]).parent
        print(f"The models cannot be stored in {folder} ({error.strerror}): set HRASSISTANT_CACHE.")
    except KeyboardInterrupt:
        print("The download was interrupted.")
    else:
        return
    sys.exit(1)


if __name__ == "__main__":
    main()
