"""The same training and decoding jobs, spelled for each toolkit's own command."""

from dataclasses import dataclass

from .corpus import BATCH, TEST_LENGTH, Corpus
from .measure import Measurement, run

BEAM = 10
# A rate this low leaves the weights random, so every search runs to the same length limit.
_RATE = 1e-12


@dataclass(frozen=True)
class Jobs:
    corpus: Corpus
    threads: int
    width: int = 512
    layers: int = 2

    def _run(self, command: str, threads: int | None = None) -> Measurement:
        return run(command, self.corpus.folder, threads or self.threads)

    def _training_pace(self, measured: Measurement, marker: str) -> tuple[float, float]:
        """Sentences a second and peak megabytes. Each toolkit logs once in each pass over the
        corpus; the first pass warms up and the second is timed."""
        first, second = measured.times_of(marker)[:2]
        return self.corpus.updates * BATCH / (second - first), measured.peak_megabytes

    def train_fairseq(self, name: str, flags: str) -> tuple[float, float]:
        sizes = " ".join(
            f"--{side}-embed-dim {self.width} --{side}-hidden-size {self.width} "
            f"--{side}-layers {self.layers}"
            for side in ("encoder", "decoder")
        )
        updates = self.corpus.updates
        measured = self._run(
            f"fairseq-train bin {sizes} {flags} --cpu --optimizer adam --lr {_RATE} --clip-norm 10 "
            f"--dropout 0.2 --batch-size {BATCH} --max-update {2 * updates} --num-workers 0 "
            f"--log-interval {updates} --log-format json --disable-validation --save-dir {name} "
            "--save-interval 2 --no-epoch-checkpoints --no-save-optimizer-state"
        )
        return self._training_pace(measured, r"\| train_inner \|")

    def train_ours(self, name: str, flags: str = "") -> tuple[float, float]:
        return self.train_fairseq(name, f"--user-dir bow_fairseq --arch bow_lstm {flags}")

    def train_stock(self) -> tuple[float, float]:
        return self.train_fairseq(
            "stock",
            f"--arch lstm --encoder-bidirectional --decoder-out-embed-dim {self.width} "
            "--share-decoder-input-output-embed",
        )

    def train_marian(self) -> tuple[float, float]:
        updates = self.corpus.updates
        measured = self._run(
            "pymarian train --type s2s --enc-cell lstm --dec-cell lstm --tied-embeddings "
            f"--enc-depth {self.layers} --dec-depth {self.layers} --dim-emb {self.width} "
            f"--dim-rnn {self.width} --dropout-rnn 0.2 --train-sets train.src train.tgt "
            f"--vocabs vocab.txt vocab.txt --model marian.npz --learn-rate {_RATE} --clip-norm 10 "
            f"--mini-batch {BATCH} --maxi-batch-sort src --cpu-threads {self.threads} --sync-sgd "
            "--mini-batch-round-up false --after 2e --disp-freq 1 --overwrite --seed 1",
            threads=1,  # Marian runs its own threads
        )
        ends = [max(measured.times_of(rf"Ep\. {epoch} : Up\.")) for epoch in (1, 2)]
        return updates * BATCH / (ends[1] - ends[0]), measured.peak_megabytes

    def decode_fairseq(self, name: str, flags: str = "") -> float:
        """Sentences a second, without loading."""
        # Stock fairseq cannot open a checkpoint otherwise; this one was written just now.
        measured = self._run(
            f"env TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD={int(name == 'stock')} fairseq-generate bin "
            f"--path {name}/checkpoint_last.pt --cpu --beam {BEAM} --batch-size 32 --quiet "
            f"--min-len {TEST_LENGTH} --max-len-b {TEST_LENGTH} --num-workers 0 {flags}"
        )
        return measured.figure(r"([\d.]+) sentences/s")

    def decode_marian(self, flags: str = "") -> float:
        measured = self._run(
            "pymarian decode --models marian.npz --vocabs vocab.txt vocab.txt --input test.src "
            f"--output marian.out --beam-size {BEAM} --normalize 1 --max-length-factor 1 "
            f"--mini-batch 32 --maxi-batch 100 --maxi-batch-sort src --cpu-threads {self.threads} "
            f"--quiet-translation {flags}",
            threads=1,
        )
        return self.corpus.test_sentences / measured.figure(r"Total time: ([\d.]+)s")
