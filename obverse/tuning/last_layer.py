"""`--layers last`: refitting the last layer on cached features (Kirichenko et al. 2023)."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from obverse.encoding.batches import token_batches
from obverse.errors import ObverseError
from obverse.evaluation.function_scorer import Classify
from obverse.evaluation.huggingface_model import HuggingFaceClassifier
from obverse.evaluation.huggingface_scorer import on_fast_path
from obverse.hardware import Device
from obverse.progress import progress
from obverse.records import Record
from obverse.tuning.lessons import Lesson
from obverse.tuning.loss import Batch, by_question
from obverse.tuning.tokens import TOKENS_AT_ONCE, logits_of, token_counts

_TEXTS_AT_ONCE, _MOST_STEPS = 512, 100
_CURVATURE = 0.05  # about that of the cross-entropy, in a logit
_PULL_WITH_TWINS, _PULL_WITH_ADDED_ROWS = 0.03, 4.0


class LastLayer:
    """The linear layer that gives a classifier's logits. The layers before it read each text once.

    Args:
        classifier: The classifier, on its device. `refit` changes it.
        device: That device.
    """

    def __init__(self, classifier: HuggingFaceClassifier, device: Device) -> None:
        self._classifier, self._features = classifier, dict[Record, Tensor]()
        self._layer, self._fast = _last_layer(classifier), on_fast_path(classifier, device)

    def features(self, texts: Sequence[Record], quiet: bool = True) -> Tensor:
        """What the layer is given for each of the `texts`. Unless `quiet`, progress is shown."""
        new = [text for text in dict.fromkeys(texts) if text not in self._features]
        with progress("Encoding", len(new), "texts", quiet=quiet) as counter:
            for start in range(0, len(new), _TEXTS_AT_ONCE):
                some = new[start : start + _TEXTS_AT_ONCE]
                self._features.update(self._read(some))
                counter.update(len(some))
        return torch.stack([self._features[text] for text in texts])

    def function(self) -> Classify:
        """The classifier as it is now. A later `refit` does not change its answers."""
        layer, labels = deepcopy(self._layer).cpu(), self._classifier.labels
        multi_label = self._classifier.multi_label

        @torch.no_grad()
        def classify(texts: list[Record]) -> list[dict[str, float]]:
            logits = layer(self.features(texts)).double()
            rows = (logits.sigmoid() if multi_label else logits.softmax(dim=1)).tolist()
            return [dict(zip(labels, row, strict=True)) for row in rows]

        return classify

    def refit(self, lessons: Sequence[Lesson], targets: Tensor, epochs: int) -> None:
        """Minimise the mean loss of so many `epochs` of `lessons`, near the old weights."""
        batch, layer, pull = Batch.of(lessons, targets), self._layer, _pull(lessons)
        features = self.features(batch.texts, quiet=False)
        with torch.no_grad():
            old = deepcopy(layer).cpu()(features)
        # One scale for all the features, so that the pull means the same for every model.
        centre = features.mean(dim=0) * (layer.bias is not None)
        scale = (features - centre).square().mean().sqrt().clamp(min=1e-12)
        standard = (features - centre) / scale
        # The solver needs far fewer steps in a basis where the loss curves about alike every way.
        values, vectors = torch.linalg.eigh(standard.T.double() @ standard.double())
        basis = (vectors * (_CURVATURE * values.clamp(min=0) / epochs + pull).rsqrt()).float()
        turned, bias_unit = standard @ basis, (layer.bias is not None) / len(features) ** 0.5
        weight = torch.zeros(layer.weight.shape, requires_grad=True)
        bias = torch.zeros(layer.out_features, requires_grad=True)
        solver = torch.optim.LBFGS(
            [weight, bias], max_iter=_MOST_STEPS, history_size=10, line_search_fn="strong_wolfe"
        )

        def objective() -> Tensor:
            solver.zero_grad()
            logits = old + turned @ weight.T + bias * bias_unit
            loss = batch.loss(by_question(logits, self._classifier.multi_label)) / epochs
            (loss := loss + pull / 2 * (weight * basis.norm(dim=0)).square().sum()).backward()
            return loss

        solver.step(objective)
        with torch.no_grad():
            change = weight @ basis.T / scale
            layer.weight.add_(change.to(layer.weight))
            if layer.bias is not None:
                layer.bias.add_((bias * bias_unit - change @ centre).to(layer.bias))

    def _read(self, texts: list[Record]) -> Iterator[tuple[Record, Tensor]]:
        if fast := self._fast:
            yield from zip(texts, torch.as_tensor(fast.features(fast.tokenise(texts))), strict=True)
            return
        for batch in token_batches(token_counts(self._classifier, texts), TOKENS_AT_ONCE):
            some = [texts[at] for at in batch]
            [(given, _)] = _calls(self._layer, self._classifier, some)[0]
            yield from zip(some, given.to("cpu", copy=True), strict=True)


def _pull(lessons: Sequence[Lesson]) -> float:
    """How hard the weights are pulled toward the old ones. Chosen on development rows.

    Undoing a cue takes a long way, and every row shows it. A few added rows are soon overfitted.
    """
    has_twins = any(one.twin and one.row for one in lessons)
    has_added = any(one.label is not None and not one.row for one in lessons)
    return (_PULL_WITH_TWINS if has_twins else 1) * (_PULL_WITH_ADDED_ROWS if has_added else 1)


def _last_layer(classifier: HuggingFaceClassifier) -> nn.Linear:
    """The model's last linear layer, if what that gives are the model's logits."""
    model = classifier.model
    *_, layer = (module for module in model.modules() if isinstance(module, nn.Linear))
    calls, logits = _calls(layer, classifier, ["This is a test."])
    if len(calls) != 1 or not torch.equal(calls[0][1], logits):
        raise ObverseError(
            f"A {type(model).__name__} does not end in one linear layer over one vector for a "
            "text, so --layers last cannot cure it. Use --layers all."
        )
    return layer


@torch.no_grad()
def _calls(
    layer: nn.Linear, classifier: HuggingFaceClassifier, texts: Sequence[Record]
) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
    """What a `layer` takes and gives each time that it runs for the `texts`, and their logits."""
    calls = list[tuple[Tensor, Tensor]]()
    with layer.register_forward_hook(lambda _, given, output: calls.append((given[0], output))):
        return calls, logits_of(classifier, texts)
