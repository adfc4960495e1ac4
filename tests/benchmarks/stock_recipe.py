"""The usual way to build this search, as a yardstick. It needs torch, so it runs in an environment of its own.

    python -m tests.benchmarks.stock_recipe CORPUS QUESTIONS OUT

Loading the models is not timed, and neither is storing anything.
"""

import json
import re
import sys
import time
from collections import defaultdict
from pathlib import Path

import bm25s
import numpy as np
import rjieba
import Stemmer
from sentence_transformers import CrossEncoder, SentenceTransformer

from tests.benchmarks.corpus import SHELVES, searchable_questions

EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
PASSAGE_WEIGHT = 900
DEPTH, RERANKED, RANK_OFFSET = 50, 20, 60
BOUNDARY = re.compile(r"#+ |第[一二三四五六七八九十百零]+条")
STEMMER = Stemmer.Stemmer("english")


def weight(text):
    return len(text) + 2 * len(re.findall(r"[\u4e00-\u9fff]", text))


def cut(text):
    passage = ""
    for paragraph in re.split(r"\n\s*\n", re.sub(r"(?s)\A---\n.*?\n---\n", "", text)):
        has_body = any(line and not line.startswith("#") for line in passage.splitlines())
        if has_body and (BOUNDARY.match(paragraph) or weight(passage + paragraph) > PASSAGE_WEIGHT):
            yield passage
            passage = ""
        passage += paragraph + "\n\n"
    if passage.strip():
        yield passage


def words(text):
    return STEMMER.stemWords([word for word in rjieba.cut_for_search(text.lower()) if word.isalnum()])


class Index:
    def __init__(self, corpus, embedder):
        self.passages = [
            {"shelf": shelf, "source": path.relative_to(corpus / shelf.folder).as_posix(), "text": text}
            for shelf in SHELVES
            for path in sorted((corpus / shelf.folder).rglob("*.md"))
            for text in cut(path.read_text("utf-8"))
        ]
        self.texts = [f"{Path(each['source']).stem}\n{each['text']}" for each in self.passages]
        self.keywords = bm25s.BM25()
        self.keywords.index([words(text) for text in self.texts], show_progress=False)
        self.vectors = embedder.encode(self.texts, normalize_embeddings=True)

    def search(self, question, region, embedder, reranker):
        shelves = [each["shelf"] for each in self.passages]
        seen = np.flatnonzero(
            [each.tenant == "acme" and f"{region}/".startswith(f"{each.region}/") for each in shelves]
        )
        vector = embedder.encode(question, normalize_embeddings=True)
        fused = defaultdict(float)
        for scores in (self.keywords.get_scores(words(question)), self.vectors @ vector):
            for rank, row in enumerate(seen[np.argsort(-scores[seen])[:DEPTH]]):
                fused[row] += 1 / (RANK_OFFSET + rank)
        best = sorted(fused, key=fused.get, reverse=True)[:RERANKED]
        # Small batches of similar length, so that the yardstick is not slowed by padding.
        best.sort(key=lambda row: weight(self.texts[row]))
        scores = reranker.predict([(question, self.texts[row]) for row in best], batch_size=4)
        ranked = [self.passages[best[position]] for position in np.argsort(-scores)]
        return [{"source": each["source"], "text": each["text"]} for each in ranked]


def main(corpus, questions, out):
    embedder, reranker = SentenceTransformer(EMBEDDER, device="cpu"), CrossEncoder(RERANKER, device="cpu")
    started = time.perf_counter()
    index = Index(Path(corpus), embedder)
    result = {"passages": len(index.passages), "indexing_seconds": time.perf_counter() - started, "replies": []}
    for question in searchable_questions(questions):
        started = time.perf_counter()
        retrieved = index.search(question["question"], question["region"], embedder, reranker)
        result["replies"].append(
            {"id": question["id"], "retrieved": retrieved, "seconds": time.perf_counter() - started}
        )
    Path(out).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
