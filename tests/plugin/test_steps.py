"""The parts of fairseq's training step that the plugin replaces."""

from argparse import Namespace

import pytest
import torch
from fairseq import utils
from fairseq.data import LanguagePairDataset
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.optim.sgd import SGD
from torch.testing import assert_close

import bow_fairseq
from bow_fairseq.plugin.batches import BatchedPairs
from bow_fairseq.plugin.task import BowTranslationConfig, BowTranslationTask


@pytest.fixture(autouse=True)
def repaired():
    bow_fairseq.register()


@pytest.mark.filterwarnings("ignore:.*GradScaler")
def test_amp_unscales_the_gradients_once():
    weight = torch.nn.Parameter(torch.zeros(1))
    plain = SGD(Namespace(lr=[0.5], momentum=0, weight_decay=0), [weight])
    common = Namespace(fp16_init_scale=128, min_loss_scale=1e-4)
    amp = AMPOptimizer(Namespace(optimizer=None, common=common), [weight], plain)
    amp._grad_scaler = torch.amp.GradScaler("cpu", 128)
    amp.backward(3 * weight.sum())
    amp.clip_grad_norm(0)
    amp.step()
    assert weight.item() == -1.5


@pytest.mark.parametrize(("most", "scale"), [(0, 1), (26, 1), (6.5, 0.5)])
def test_gradients_on_the_cpu_are_clipped_on_a_machine_with_a_gpu(most, scale, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    weights = [torch.nn.Parameter(torch.zeros(size)) for size in (2, 1, 1)]
    weights[0].grad, weights[2].grad = torch.tensor([3.0, 4.0]), torch.tensor([-12.0])
    assert utils.clip_grad_norm_(iter(weights), most) == 13
    assert_close(weights[2].grad.item(), -12.0 * scale)


@pytest.mark.parametrize("rows", [[0], [602, 5, 77, 5], range(100, 400), []])
def test_batches_are_those_of_fairseq(data, rows):
    task = BowTranslationTask.setup_task(
        BowTranslationConfig(data=str(data), dataset_impl="mmap", required_seq_len_multiple=1)
    )
    task.load_dataset("train")
    pairs = task.dataset("train")
    assert isinstance(pairs, BatchedPairs)
    expected = LanguagePairDataset.collater(pairs, [pairs[row] for row in rows])
    assert_close(pairs.collater(pairs.__getitems__(rows)), expected)
