"""One-layer models with random weights, as the hub lays them out, and plain NumPy that says what they should give."""

import json
import math

import numpy as np
import safetensors.numpy
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WIDTH, POSITIONS = 32, 18
WORDS = ["[UNK]", "[PAD]", "a", "leave", "days", "pay", "hotel", "query", "passage", ":", "[CLS]", "[SEP]"]
LAYER = "encoder.layer.0"


class TinyModel:
    def __init__(self, family="bert", *, labels=0, pooling=None, dtype=np.float32):
        self.is_bert, self.dtype = family == "bert", dtype
        self.files = {
            "config.json": {
                "model_type": family,
                "num_hidden_layers": 1,
                "num_attention_heads": 1,
                "layer_norm_eps": 1e-5,
                "max_position_embeddings": POSITIONS,
                "type_vocab_size": 2,
                "pad_token_id": 1,
            }
        }
        if pooling:
            self.files["1_Pooling/config.json"] = {f"pooling_mode_{pooling}": True, "pooling_mode_lasttoken": False}
        self.tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
        self.tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        processor = processors.BertProcessing if self.is_bert else processors.RobertaProcessing
        self.tokenizer.post_processor = processor(*((name, WORDS.index(name)) for name in ("[SEP]", "[CLS]")))
        self.head = ("pooler.dense", "classifier") if self.is_bert else ("classifier.dense", "classifier.out_proj")

        random = np.random.default_rng(0)
        tables = {"word": len(WORDS), "position": POSITIONS, "token_type": 2}
        self.weights = {f"embeddings.{n}_embeddings.weight": random.normal(size=(r, WIDTH)) for n, r in tables.items()}
        parts = ["self.query", "self.key", "self.value", "output.dense"]
        linears = [
            *(f"{LAYER}.attention.{part}" for part in parts),
            f"{LAYER}.intermediate.dense",
            f"{LAYER}.output.dense",
        ]
        outputs = dict.fromkeys(linears, WIDTH) | ({self.head[0]: WIDTH, self.head[1]: labels} if labels else {})
        for name, rows in outputs.items():
            self.weights[f"{name}.weight"] = random.normal(size=(rows, WIDTH)) / math.sqrt(WIDTH)
            self.weights[f"{name}.bias"] = random.normal(size=rows) / 10
        for name in ["embeddings", f"{LAYER}.attention.output", f"{LAYER}.output"]:
            self.weights |= {f"{name}.LayerNorm.weight": np.ones(WIDTH), f"{name}.LayerNorm.bias": np.zeros(WIDTH)}

    def contents(self):
        prefix = "bert." if self.is_bert else "roberta."
        weights = {
            (name if name.startswith("classifier") else prefix + name): values.astype(self.dtype)
            for name, values in self.weights.items()
        }
        return {name: json.dumps(content).encode() for name, content in self.files.items()} | {
            "tokenizer.json": self.tokenizer.to_str().encode(),
            "model.safetensors": safetensors.numpy.save(weights),
        }

    def save(self, folder):
        for name, data in self.contents().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return str(folder)

    def states(self, *texts):
        encoded = self.tokenizer.encode(*texts)
        rows = {
            "word": encoded.ids,
            "position": np.arange(len(encoded.ids)) + (0 if self.is_bert else 2),
            "token_type": encoded.type_ids if self.is_bert else [0],
        }
        x = _norm(sum(self.weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items()))
        query, key, value = (self._linear(f"{LAYER}.attention.self.{part}", x) for part in ("query", "key", "value"))
        attention = np.exp(query @ key.T / math.sqrt(WIDTH))
        attended = attention / attention.sum(axis=1, keepdims=True) @ value
        x = _norm(x + self._linear(f"{LAYER}.attention.output.dense", attended))
        inner = self._linear(f"{LAYER}.intermediate.dense", x)
        return _norm(
            x + self._linear(f"{LAYER}.output.dense", inner * (1 + np.vectorize(math.erf)(inner / 2**0.5)) / 2)
        )

    def score(self, query, text):
        return self._linear(self.head[1], np.tanh(self._linear(self.head[0], self.states(query, text)[0])))[0]

    def _linear(self, name, x):
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]


def _norm(x):
    return (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
