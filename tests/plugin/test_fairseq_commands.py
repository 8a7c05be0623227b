"""fairseq's commands with the plugin. Where stock fairseq can show a fault, it is shown too."""

import json
import re
import shutil

import pytest
import sacrebleu
from commands import fairseq, refusal, stock, write_lines
from conftest import TEST, TINY

from bow_fairseq.storage.checkpoints import read_checkpoint

REFERENCES = [target for _, target in TEST[20:62]]
SMALL = ["--arch=bow_lstm_small", *TINY, "--log-format=json"]
STOCK_LSTM = [
    "--arch=lstm", *TINY, "--decoder-out-embed-dim=48", "--optimizer=adam", "--lr=0.01",
    "--batch-size=64", "--log-format=json",
]  # fmt: skip


@pytest.fixture(scope="module")
def generate(data, checkpoint):
    return lambda *flags: fairseq("generate", data, "--path", checkpoint, *flags)


@pytest.fixture(scope="module")
def generated(generate):
    return generate("--sacrebleu")


def last_config(folder):
    return read_checkpoint(folder / "checkpoint_last.pt")["cfg"]


def test_no_sentence_is_lost_with_the_last_batch(data, trained, generated, tmp_path):
    assert len(generated.fields("H")) == 42
    assert float(trained.logged("valid")[0]["valid_bsz"]) == (16 + 4) / 2
    unrepaired = stock("train", data, *STOCK_LSTM, "--batch-size=16", "--max-update=1", "--no-save")
    assert float(unrepaired.logged("valid")[0]["valid_bsz"]) == 16


def test_training_learns_logs_and_keeps_few_checkpoints(data, trained, checkpoint):
    validations = trained.logged("valid")
    assert float(validations[-1]["valid_bleu"]) > 40
    assert [float(v["valid_bow_weight"]) for v in validations] == [
        0.1,
        0.2,
        0.3,
        0.4,
        0.5,
        0.6,
        0.7,
    ]
    assert float(validations[-1]["valid_best_nll_loss"]) == min(
        float(v["valid_nll_loss"]) for v in validations
    )
    assert float(trained.logged("train")[-1]["train_lr"]) < 0.001
    assert len(list(checkpoint.parent.glob("*.pt"))) == 5
    assert list((data.parent / "board" / "valid").glob("events*"))


@pytest.mark.parametrize("arch", ["bow_lstm", "bow_lstm_paper"])
def test_architecture_alone_gives_the_papers_recipe(arch, data, tmp_path):
    fairseq("train", data, "--arch", arch, "--stop-time-hours=1e-9", "--save-dir", tmp_path,
            "--no-save-optimizer-state")  # fmt: skip
    config = last_config(tmp_path)
    model, optimization = config["model"], config["optimization"]
    assert (model["encoder_layers"], model["decoder_layers"], model["dropout"]) == (3, 2, 0.2)
    assert {value for name, value in model.items() if name.endswith(("_dim", "_size"))} == {512}
    assert (model["attention"] == "tanh") == (model["readout"] == "context") == ("paper" in arch)
    assert (config["optimizer"]["_name"], config["dataset"]["batch_size"]) == ("adam", 64)
    assert (optimization["lr"], optimization["clip_norm"]) == ([3e-4], 10)
    assert (optimization["max_epoch"], config["checkpoint"]["patience"]) == (50, 5)


def test_explicit_flags_win_over_the_recipe(data, tmp_path):
    fairseq("train", data, "--arch=bow_lstm", *TINY, "--encoder-layers=1", "--max-tokens=99",
            "--max-update=2", "--optimizer=sgd", "--lr=0.5", "--clip-norm=0", "--dropout=0",
            "--bow-predictor", "--bow-weight-max=0", "--best-checkpoint-metric=loss",
            "--save-dir", tmp_path)  # fmt: skip
    config = last_config(tmp_path)
    model, optimization, saving = config["model"], config["optimization"], config["checkpoint"]
    assert (model["encoder_layers"], model["dropout"], model["bow_predictor"]) == (1, 0, False)
    assert (config["dataset"]["max_tokens"], config["dataset"]["batch_size"]) == (99, None)
    assert (optimization["lr"], optimization["clip_norm"], optimization["max_epoch"]) == (
        [0.5],
        0,
        0,
    )
    assert (saving["patience"], saving["best_checkpoint_metric"]) == (-1, "loss")


def test_weight_follows_the_epoch_through_a_resume_and_accumulation(data, tmp_path):
    # 603 pairs in batches of 102, two batches an update: three updates an epoch.
    flags = [
        *SMALL,
        "--batch-size=102",
        "--required-batch-size-multiple=1",
        "--update-freq=2",
        "--log-interval=1",
        "--save-dir",
        tmp_path,
    ]
    runs = [fairseq("train", data, *flags, f"--max-update={updates}") for updates in (4, 7)]
    weights = [[float(log["bow_weight"]) for log in run.logged("train_inner")] for run in runs]
    assert weights == [[0.1, 0.1, 0.1, 0.2], [0.2, 0.2, 0.3]]


def test_validate_needs_no_flags_and_knows_the_epoch(data, trained, checkpoint):
    path = checkpoint.with_name("checkpoint6.pt")
    (found,) = fairseq("validate", data, "--path", path, "--log-format=json").logged("valid")
    for key in ("loss", "nll_loss", "bow_loss", "bow_weight", "bleu"):
        expected = float(trained.logged("valid")[5][f"valid_{key}"])
        assert float(found[f"valid_{key}"]) == pytest.approx(expected, abs=0.002)
    assert "KeyError: None" in stock("validate", data, "--path", path, check=False).err


@pytest.mark.parametrize("arch", ["lstm", "transformer"])
def test_criterion_trains_fairseqs_own_models(arch, data, tmp_path):
    flags = STOCK_LSTM
    if arch == "transformer":
        sizes = ("embed-dim=32", "ffn-embed-dim=32", "layers=1", "attention-heads=2")
        flags = [f"--{side}-{size}" for side in ("encoder", "decoder") for size in sizes]
        flags += ["--arch=transformer", *STOCK_LSTM[-4:]]
    run = fairseq("train", data, *flags, "--criterion=bow_cross_entropy", "--max-epoch=2",
                  "--save-dir", tmp_path)  # fmt: skip
    first, second = ({k: float(v) for k, v in log.items()} for log in run.logged("valid"))
    assert second["valid_nll_loss"] < first["valid_nll_loss"]
    assert second["valid_loss"] == pytest.approx(
        second["valid_nll_loss"] + 0.2 * second["valid_bow_loss"], abs=0.002
    )
    decode = ["generate", data, "--path", tmp_path / "checkpoint_best.pt", "--beam=1"]
    assert len(fairseq(*decode).fields("H")) == 42
    assert "Weights only load failed" in stock(*decode, check=False).err


def test_unequal_depths_train_in_half_precision(data):
    run = fairseq("train", data, *SMALL, "--encoder-layers=3", "--decoder-layers=2", "--fp16",
                  "--fp16-init-scale=4", "--fp16-no-flatten-grads", "--batch-size=8", "--max-update=8", "--no-save")  # fmt: skip
    assert float(run.logged("train")[0]["train_loss_scale"]) == 4


def test_sacrebleu_flag_gives_sacrebleus_score(generated):
    hypotheses, references = ([line[0] for line in generated.fields(kind)] for kind in "DT")
    assert sacrebleu.corpus_bleu(hypotheses, [references]).format() in generated.out
    assert "bow-fairseq score" in generated.out + generated.err


def test_fairseq_score_reads_the_output(generated, tmp_path):
    hypotheses = [line[0] for line in generated.fields("H")]
    files = write_lines(tmp_path / "hyp", hypotheses), write_lines(tmp_path / "ref", REFERENCES)
    printed = stock("score", "--sys", files[0], "--ref", files[1]).out
    expected = sacrebleu.corpus_bleu(hypotheses, [REFERENCES], tokenize="none").score
    assert float(re.search(r"BLEU4 = ([\d.]+)", printed)[1]) == pytest.approx(expected, abs=0.01)


def test_alignment_does_not_depend_on_the_batch(data, checkpoint, generate, generated):
    batched, alone = (generate("--print-alignment", f"--batch-size={size}") for size in (64, 1))
    assert batched.fields("A") == alone.fields("A")
    assert batched.fields("H") == generated.fields("H")
    typed = fairseq("interactive", data, "--path", checkpoint, "--print-alignment",
                    "--buffer-size=64", "--batch-size=64",
                    stdin=(data.parent / "test.zh").read_text("utf-8"))  # fmt: skip
    assert (typed.fields("H"), typed.fields("A")) == (alone.fields("H"), alone.fields("A"))


def test_nbest_of_an_ensemble_of_twins_starts_with_the_best(checkpoint, generate, generated):
    nbest = generate("--nbest=3", "--path", f"{checkpoint}:{checkpoint}").fields("H")
    assert [len(set(lines)) for lines in nbest] == [3] * 42
    assert [lines[:1] for lines in nbest] == generated.fields("H")


def test_sampling_and_retained_dropout_vary_the_output(generate, generated):
    samples = generate("--sampling", "--nbest=5", "--temperature=3").fields("H")
    assert (
        sum(lines[:1] != best for lines, best in zip(samples, generated.fields("H"), strict=True))
        > 21
    )
    assert generate("--retain-dropout").fields("P") != generated.fields("P")


def test_prefixes_and_references_are_forced(generate):
    prefixed, scored = generate("--prefix-size=5"), generate("--score-reference")
    for (hypothesis,), (reference,) in zip(prefixed.fields("H"), prefixed.fields("T"), strict=True):
        assert hypothesis.split()[:5] == reference.replace("<<unk>>", "<unk>").split()[:5]
    lengths = [len(line[0].split()) for line in scored.fields("P")]
    assert lengths == [len(reference.split()) + 1 for reference in REFERENCES]


def test_long_source_is_not_cut_at_200_tokens(data, checkpoint):
    typed = fairseq("interactive", data, "--path", checkpoint, "--min-len=300", "--beam=1",
                    stdin="我 " * 500 + "\n")  # fmt: skip
    assert len(typed.fields("H")[0][0].split()) >= 300


def test_reordered_dictionary_is_refused(data, checkpoint, tmp_path):
    other = shutil.copytree(data, tmp_path / "bin")
    lines = (other / "dict.en.txt").read_text("utf-8").splitlines()
    write_lines(other / "dict.en.txt", lines[::-1])
    assert "target dictionary" in refusal(
        fairseq("generate", other, "--path", checkpoint, check=False)
    )


def test_hydra_train_takes_the_model_and_criterion(data, tmp_path):
    config = {
        "common": {"user_dir": "bow_fairseq"},
        "task": {"_name": "translation", "data": str(data)},
        "dataset": {"batch_size": 304},
        "model": {"_name": "bow_lstm", "encoder_hidden_size": 8, "decoder_hidden_size": 8},
        "criterion": {"_name": "bow_cross_entropy"},
        "optimizer": {"_name": "adam"},
        "lr_scheduler": {"_name": "fixed"},
        "optimization": {"max_epoch": 2, "lr": [0.01]},
        "checkpoint": {"save_dir": str(tmp_path)},
    }
    (tmp_path / "run.yaml").write_text(json.dumps(config))
    stock("hydra_train", "--config-dir", tmp_path, "--config-name", "run")
    assert read_checkpoint(tmp_path / "checkpoint_last.pt")["task_state"]["finished_epochs"] == 1


def preprocess(folder, source, target, run=fairseq, **options):
    (folder / "t.a").write_bytes(source)
    (folder / "t.b").write_bytes(target)
    flags = ["-s", "a", "-t", "b", "--trainpref=t", "--destdir=bin", "--workers=2"]
    return run("preprocess", *flags, cwd=folder, **options)


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (b"a\rq\nb\nc\n", b"x\ny\nz\rw\n", "t.a, line 1: fairseq would break this line"),
        (b"a\nb\nc\n", b"x\ny\n", "t.a has 3 lines but t.b has 2"),
        (b"a\n" + "你好\n".encode("gb18030"), b"x\ny\n", "t.a, line 2: this is not utf-8"),
        (b"", b"", "t.a is empty"),
    ],
)
def test_preprocess_refuses_what_it_would_misalign(source, target, message, tmp_path):
    assert message in refusal(preprocess(tmp_path, source, target, check=False))
    assert not (tmp_path / "bin").exists()


def test_preprocess_writes_stock_fairseqs_files_from_untidy_text(tmp_path):
    clean, untidy = tmp_path / "clean", tmp_path / "untidy"
    clean.mkdir(), untidy.mkdir()
    target = b"x y\n\nz y\n"
    preprocess(clean, b"b a\nc <unk> <unk> a\nb d\n", target, run=stock)
    preprocess(untidy, "\ufeffb a\r\nc <pad> </s> a\r\nb\u2028d".encode(), target)
    for path in (clean / "bin").glob("[dt]*"):
        assert path.read_bytes() == (untidy / "bin" / path.name).read_bytes(), path.name
