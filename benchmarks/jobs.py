"""The same training and decoding jobs, spelled for each toolkit's own command."""

import json
import shutil
from dataclasses import dataclass, replace

import torch

from .corpus import Corpus
from .measure import Measurement, run

Figures = dict[str, float]  # by job

BEAM = 10
PLUGIN = "--user-dir bow_fairseq"
# A rate this low leaves the weights random, so every search runs to the same length limit.
_RATE = 1e-12
TRAINING, _MEMORY = "training, sentences/s", "training, peak MB"
_DECODING = f"beam {BEAM}, sentences/s"
_PACE = r"([\d.]+) sentences/s"  # without loading


@dataclass(frozen=True)
class Jobs:
    corpus: Corpus
    threads: int | None
    width: int = 512
    layers: tuple[int, int] = (2, 2)  # of the encoder and the decoder
    gpu: bool = False

    @property
    def _device(self) -> str:
        return "--distributed-world-size 1" if self.gpu else "--cpu"

    def _run(self, command: str, threads: int | None = None) -> Measurement:
        return run(command, self.corpus.folder, threads or self.threads, self._free_on_gpu)

    def _free_on_gpu(self) -> int:
        return torch.cuda.mem_get_info()[0] if self.gpu else 0

    def _training(self, measured: Measurement, start: float, end: float) -> Figures:
        """The first pass over the corpus warms up; the second runs from `start` to `end`."""
        sentences = self.corpus.updates * self.corpus.batch
        return {TRAINING: sentences / (end - start), _MEMORY: measured.peak_megabytes}

    def train_fairseq(self, name: str, flags: str) -> Figures:
        sizes = " ".join(
            f"--{side}-embed-dim {self.width} --{side}-hidden-size {self.width} "
            f"--{side}-layers {layers}"
            for side, layers in zip(("encoder", "decoder"), self.layers, strict=True)
        )
        updates, length = self.corpus.updates, self.corpus.test_length
        search = json.dumps({"beam": 1, "min_len": length, "max_len_b": length})
        shutil.rmtree(self.corpus.folder / name, ignore_errors=True)  # or it would resume
        measured = self._run(
            f"fairseq-train bin {sizes} {flags} {self._device} "
            f"--optimizer adam --lr {_RATE} --clip-norm 10 --fp16-init-scale 1 "
            f"--dropout 0.2 --batch-size {self.corpus.batch} --max-update {2 * updates} "
            f"--log-interval {max(1, updates // 2)} --log-format json --save-dir {name} "
            "--save-interval 2 --no-epoch-checkpoints --no-save-optimizer-state "
            f"--validate-interval 2 --eval-bleu --eval-bleu-args '{search}'"
        )
        started = measured.times_of("Start iterating over samples")
        validating, validated = (
            measured.times_of(mark)[-1] for mark in ("begin validation", r"\| valid \|")
        )
        figures = self._training(measured, started[1], validating)
        if self.gpu:
            figures["training, GB taken on the card"] = measured.most_gpu_bytes(validating) / 2**30
        return {
            **figures,
            "validation with greedy BLEU, seconds": validated - validating,
            "start-up of training, seconds": started[0],
        }

    def train_ours(self, name: str, flags: str = "") -> Figures:
        return self.train_fairseq(name, f"{PLUGIN} --arch bow_lstm {flags}")

    def train_stock(self, flags: str = "") -> Figures:
        depth = min(self.layers)  # it takes no unequal depths
        return replace(self, layers=(depth, depth)).train_fairseq(
            "stock",
            f"--arch lstm --encoder-bidirectional --decoder-out-embed-dim {self.width} "
            f"--share-decoder-input-output-embed --num-workers {4 if self.gpu else 0} {flags}",
        )

    def train_marian(self) -> Figures:
        measured = self._run(
            "pymarian train --type s2s --enc-cell lstm --dec-cell lstm --tied-embeddings "
            f"--enc-depth {self.layers[0]} --dec-depth {self.layers[1]} --dim-emb {self.width} "
            f"--dim-rnn {self.width} --dropout-rnn 0.2 --train-sets train.src train.tgt "
            f"--vocabs vocab.txt vocab.txt --model marian.npz --learn-rate {_RATE} --clip-norm 10 "
            f"--mini-batch {self.corpus.batch} --maxi-batch-sort src --max-length 1000 "
            f"--cpu-threads {self.threads} --sync-sgd --mini-batch-round-up false --after 2e "
            "--disp-freq 1 --overwrite --seed 1",
            threads=1,  # Marian runs its own threads
        )
        ends = [max(measured.times_of(rf"Ep\. {epoch} : Up\.")) for epoch in (1, 2)]
        return self._training(measured, *ends)

    def _generate(self, name: str, flags: str) -> Measurement:
        length = self.corpus.test_length
        # Stock fairseq cannot open a checkpoint otherwise; this one was written just now.
        return self._run(
            f"env TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD={int(name == 'stock')} fairseq-generate bin "
            f"--path {name}/checkpoint_last.pt {self._device} --beam {BEAM} --quiet "
            f"--min-len {length} --max-len-b {length} --num-workers 0 {flags}"
        )

    def decode_in_batches(self, name: str, flags: str = "") -> Figures:
        measured = self._generate(name, f"{flags} --batch-size {128 if self.gpu else 32}")
        return {_DECODING: measured.figure(_PACE)}

    def decode_fairseq(self, name: str, flags: str = "") -> Figures:
        few = self._generate(name, f"{flags} --batch-size 1 --gen-subset test1")
        return {
            **self.decode_in_batches(name, flags),
            f"beam {BEAM}, ms for one sentence": 1000 / few.figure(_PACE),
            "start-up of decoding, seconds": few.seconds - few.figure(r"tokens\) in ([\d.]+)s"),
        }

    def decode_marian(self, flags: str = "") -> Figures:
        measured = self._run(
            "pymarian decode --models marian.npz --vocabs vocab.txt vocab.txt --input test.src "
            f"--output marian.out --beam-size {BEAM} --normalize 1 --max-length-factor 1 "
            f"--mini-batch 32 --maxi-batch 100 --maxi-batch-sort src --cpu-threads {self.threads} "
            f"--quiet-translation {flags}",
            threads=1,
        )
        return {_DECODING: self.corpus.test_sentences / measured.figure(r"Total time: ([\d.]+)s")}
