"""The embedder and the cross-encoder: CTranslate2 for the transformer, NumPy for what sits on top."""

from pathlib import Path

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from agent.inference.embeddings import Vectors
from agent.inference.server.layout import HEAD_FILE, WINDOW, Layout

# More than fills the window, and spares the tokenizer a megabyte that would be thrown away.
MAX_CHARACTERS = 8 * WINDOW


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class Encoder:
    """A BERT or XLM-RoBERTa model."""

    def __init__(self, folder: Path, tokenizer: Tokenizer, threads: int) -> None:
        self._tokenizer = tokenizer
        self._layout = Layout.load(folder)
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", inter_threads=threads, intra_threads=1)
        # One token for each text shows where the tokenizer puts its special tokens, and which type each part has.
        self._samples = {1: tokenizer.encode("a"), 2: tokenizer.encode("a", "a")}

    def _tokens(self, text: str) -> list[int]:
        text = text[:MAX_CHARACTERS].lower() if self._layout.lower_case else text[:MAX_CHARACTERS]
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _states(self, *texts: list[int]) -> Vectors:
        """A row for each token of one text or a pair. The last text is cut to fit the window."""
        sample = self._samples[len(texts)]
        room = self._layout.window - sample.sequence_ids.count(None) - sum(map(len, texts[:-1]))
        unplaced = dict(enumerate([*texts[:-1], texts[-1][:room]]))
        tokens: list[int] = []
        types: list[int] = []
        for token, text_number, token_type in zip(sample.ids, sample.sequence_ids, sample.type_ids, strict=True):
            part = [token] if text_number is None else unplaced.pop(text_number, [])
            tokens += part
            types += [token_type] * len(part)
        output = self._model.forward_batch([tokens], token_type_ids=[types] if self._layout.has_token_types else None)
        return np.array(np.asarray(output.last_hidden_state)[0], dtype=np.float32)


class Embedder(Encoder):
    def embed(self, text: str, *, as_passage: bool = False) -> Vectors:
        layout = self._layout
        states = self._states(self._tokens((layout.passage_prefix if as_passage else layout.query_prefix) + text))
        vector = states.mean(axis=0) if layout.pooling == "mean" else states[0]
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)


class Reranker(Encoder):
    def __init__(self, folder: Path, tokenizer: Tokenizer, threads: int) -> None:
        super().__init__(folder, tokenizer, threads)
        with np.load(folder / HEAD_FILE) as head:
            self._head = dict(head)

    def score(self, query: str, text: str) -> float:
        summary = self._states(self._tokens(query)[: self._layout.window // 4], self._tokens(text))[0]
        # einsum stays on this thread; a matrix product would wake a pool of BLAS threads for nothing.
        hidden = np.tanh(np.einsum("ij,j", self._head["dense.weight"], summary) + self._head["dense.bias"])
        return float(np.einsum("j,j", self._head["out_proj.weight"][0], hidden) + self._head["out_proj.bias"][0])
