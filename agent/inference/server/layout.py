"""How a model wants its input and sums up its output, as its own files say, and whether the server can run it."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

WINDOW = 512
LAYOUT_FILE, HEAD_FILE = "layout.json", "head.npz"
FAMILIES = ("bert", "xlm-roberta")
ACTIVATIONS = {"gelu": "GELU", "gelu_new": "GELUTanh", "gelu_pytorch_tanh": "GELUTanh", "relu": "RELU"}

MODULES, POOLING = "modules.json", "1_Pooling/config.json"
LENGTH, PROMPTS = "sentence_bert_config.json", "config_sentence_transformers.json"
# What sentence-transformers adds to a model. A reranker has none of them.
DESCRIPTIONS = (MODULES, POOLING, LENGTH, PROMPTS)
POOLINGS = {"cls": "cls", "cls_token": "cls", "mean": "mean", "mean_tokens": "mean"}
# The E5 models need these, and say so only on their cards.
E5, E5_PROMPTS = re.compile(r"(?:^|[/_-])e5-(?:small|base|large)"), {"query": "query: ", "passage": "passage: "}


class UnsupportedModel(Exception):
    """The message is the cause, to follow the model's name."""


@dataclass(frozen=True)
class Layout:
    """The defaults are those of the shipped models, whose folders have no layout file."""

    window: int = WINDOW
    # "cls" or "mean". Empty when the model's files do not say.
    pooling: str = "cls"
    has_token_types: bool = False
    lower_case: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""

    @classmethod
    def load(cls, folder: Path) -> "Layout":
        return cls(**_read(folder / LAYOUT_FILE, {}))

    def save(self, folder: Path) -> None:
        (folder / LAYOUT_FILE).write_text(json.dumps(asdict(self)))


def require_supported(config: dict[str, Any]) -> None:
    if (family := config.get("model_type")) not in FAMILIES:
        raise UnsupportedModel(f"its type is {family}, and only {' and '.join(FAMILIES)} can be run")
    if (positions := config.get("position_embedding_type", "absolute")) != "absolute":
        raise UnsupportedModel(f"its position embeddings are {positions}, not absolute")
    if (activation := config.get("hidden_act", "gelu")) not in ACTIVATIONS:
        raise UnsupportedModel(f"its activation is {activation}")


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa counts positions from just after its padding token."""
    return 0 if config.get("model_type") == "bert" else int(config.get("pad_token_id", 1)) + 1


def has_token_types(config: dict[str, Any]) -> bool:
    return bool(config.get("model_type") == "bert" and config.get("type_vocab_size", 2) > 1)


def read_layout(name: str, source: Path) -> Layout:
    config, length = _read(source / "config.json", {}), _read(source / LENGTH, {})
    for module in _read(source / MODULES, []):
        if (kind := module["type"].rpartition(".")[2]) not in ("Transformer", "Pooling", "Normalize"):
            raise UnsupportedModel(f"it has a {kind} module")
    prompts = _read(source / PROMPTS, {}).get("prompts") or {}
    if not any(prompts.values()) and E5.search(name.lower()):
        prompts = E5_PROMPTS
    positions = config.get("max_position_embeddings", WINDOW) - first_position(config)
    return Layout(
        window=min(WINDOW, positions, length.get("max_seq_length") or WINDOW),
        pooling=_pooling(_read(source / POOLING, {})),
        has_token_types=has_token_types(config),
        lower_case=bool(length.get("do_lower_case")),
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or "",
    )


def require_embedder(folder: Path) -> None:
    if (folder / HEAD_FILE).exists():
        raise UnsupportedModel("it is a classifier, not an embedder")
    if not Layout.load(folder).pooling:
        raise UnsupportedModel(f"it has no {POOLING}, so it is not a sentence-transformers embedder")


def require_reranker(folder: Path) -> None:
    if not (folder / HEAD_FILE).exists():
        raise UnsupportedModel("it has no classifier, so it is not a cross-encoder")


def _pooling(config: dict[str, Any]) -> str:
    if not config:
        return ""
    flagged = [key.removeprefix("pooling_mode_") for key, on in config.items() if "pooling_mode_" in key and on]
    mode = str(config.get("pooling_mode") or " and ".join(flagged))
    if mode not in POOLINGS:
        raise UnsupportedModel(f"it pools by {mode}, not by the mean or the first token")
    if POOLINGS[mode] == "mean" and not config.get("include_prompt", True):
        raise UnsupportedModel("it leaves its prompt out of the mean")
    return POOLINGS[mode]


def _read(path: Path, default: Any) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else default
