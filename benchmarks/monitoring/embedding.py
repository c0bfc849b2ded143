"""Sentence embeddings from all-MiniLM-L6-v2, kept under build/ once they are computed."""

from itertools import zip_longest
from pathlib import Path

import numpy as np
import xxhash

MODEL = "Xenova/all-MiniLM-L6-v2"
KEPT = Path("build/embeddings")
TEXTS_AT_ONCE, MOST_TOKENS = 64, 64


def embed(texts: list[str]) -> np.ndarray:
    path = KEPT / f"{xxhash.xxh3_64_hexdigest(repr(texts).encode())}.npy"
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        np.save(path, _computed(texts))
    return np.load(path)


def _computed(texts: list[str]) -> np.ndarray:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    vectors = np.empty((len(texts), 384), np.float32)
    by_length = np.argsort([len(text) for text in texts])
    for some in np.array_split(by_length, -(-len(texts) // TEXTS_AT_ONCE)):
        encoded = [tokenizer.encode(texts[i], padding=None).ids[:MOST_TOKENS] for i in some]
        ids = np.array(list(zip_longest(*encoded, fillvalue=0)), np.int64).T
        mask = np.asarray(ids > 0, np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        vectors[some] = (model.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
