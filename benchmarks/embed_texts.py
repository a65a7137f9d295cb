"""Writes the sentence embeddings that the benchmarks read, to the directory MERCER_EMBEDDINGS.

It needs `huggingface_hub`, `tokenizers` and `onnxruntime`, and downloads all-MiniLM-L6-v2.
"""

import os
from pathlib import Path
from typing import Any

import data
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH = 32


def embed(texts: list[str], tokenizer: Any, network: Any) -> Any:
    """The mean over tokens, at unit length. Texts of like length are batched, to pad less."""
    order = np.argsort([len(text) for text in texts])
    vectors = np.zeros((len(texts), 384), np.float32)
    for rows in np.array_split(order, range(BATCH, len(order), BATCH)):
        tokens = tokenizer.encode_batch([texts[row] for row in rows])
        ids = np.array([own.ids for own in tokens])
        mask = np.array([own.attention_mask for own in tokens])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        sums = (network.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        vectors[rows] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return vectors


def main() -> None:
    directory = Path(os.environ["MERCER_EMBEDDINGS"])
    directory.mkdir(parents=True, exist_ok=True)
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(128)
    tokenizer.enable_padding()
    network = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    for name in ("rt-polarity", "banking77"):
        texts = data.load_sequences(name)
        for part, own in (("train", texts.train), ("test", texts.test)):
            np.save(directory / f"{name}.{part}.npy", embed(own, tokenizer, network))


if __name__ == "__main__":
    main()
