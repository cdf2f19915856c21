"""`--layers last`: refitting the last layer on cached features (Kirichenko et al. 2023)."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from obverse.encoding.batches import token_batches
from obverse.errors import ObverseError
from obverse.evaluation.function_scorer import Classify
from obverse.evaluation.huggingface_model import HuggingFaceClassifier
from obverse.progress import progress
from obverse.records import Record
from obverse.tuning.lessons import NO_LABEL, Lesson
from obverse.tuning.loss import Batch
from obverse.tuning.tokens import logits_of, token_counts

_TOKENS_AT_ONCE, _MOST_STEPS = 1024, 100
_CURVATURE = 0.05  # about that of the cross-entropy, in a logit
_PULL_WITH_TWINS, _PULL_WITH_ADDED_ROWS = 0.03, 4.0


class LastLayer:
    """The linear layer that gives a classifier's logits. The layers before it read each text once.

    Args:
        classifier: The classifier, on its device. `refit` changes it.
    """

    def __init__(self, classifier: HuggingFaceClassifier) -> None:
        self._classifier, self._features = classifier, dict[Record, Tensor]()
        self._layer = _last_layer(classifier)

    def features(self, texts: Sequence[Record], quiet: bool = True) -> Tensor:
        """What the layer is given for each of the `texts`. Unless `quiet`, progress is shown."""
        new = [text for text in dict.fromkeys(texts) if text not in self._features]
        lengths, given = token_counts(self._classifier, new) if new else [], list[Tensor]()
        with (
            self._layer.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0])),
            progress("Encoding", len(new), "texts", quiet=quiet) as counter,
            torch.no_grad(),
        ):
            for batch in token_batches(lengths, _TOKENS_AT_ONCE):
                logits_of(self._classifier, some := [new[at] for at in batch])
                self._features.update(zip(some, given.pop().to("cpu", copy=True), strict=True))
                counter.update(len(batch))
        return torch.stack([self._features[text] for text in texts])

    def function(self) -> Classify:
        """The classifier as it is now. A later `refit` does not change its answers."""
        layer, labels = deepcopy(self._layer).cpu(), self._classifier.labels

        @torch.no_grad()
        def classify(texts: list[Record]) -> list[dict[str, float]]:
            rows = layer(self.features(texts)).double().softmax(dim=1).tolist()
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
            loss = batch.loss(old + turned @ weight.T + bias * bias_unit) / epochs
            (loss := loss + pull / 2 * (weight * basis.norm(dim=0)).square().sum()).backward()
            return loss

        solver.step(objective)
        with torch.no_grad():
            change = weight @ basis.T / scale
            layer.weight.add_(change.to(layer.weight))
            if layer.bias is not None:
                layer.bias.add_((bias * bias_unit - change @ centre).to(layer.bias))


def _pull(lessons: Sequence[Lesson]) -> float:
    """How hard the weights are pulled toward the old ones. Chosen on development rows.

    Undoing a cue takes a long way, and every row shows it. A few added rows are soon overfitted.
    """
    has_twins = any(one.twin and one.row for one in lessons)
    has_added = any(one.label != NO_LABEL and not one.row for one in lessons)
    return (_PULL_WITH_TWINS if has_twins else 1) * (_PULL_WITH_ADDED_ROWS if has_added else 1)


def _last_layer(classifier: HuggingFaceClassifier) -> nn.Linear:
    """The model's last linear layer, if what that gives are the model's logits."""
    model, outputs = classifier.model, list[Tensor]()
    *_, layer = (module for module in model.modules() if isinstance(module, nn.Linear))
    with layer.register_forward_hook(lambda *call: outputs.append(call[2])), torch.no_grad():
        logits = logits_of(classifier, ["This is a test."])
    if len(outputs) != 1 or not torch.equal(outputs[0], logits):
        raise ObverseError(
            f"A {type(model).__name__} does not end in one linear layer over one vector for a "
            "text, so --layers last cannot cure it. Use --layers all."
        )
    return layer
