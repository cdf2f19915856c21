"""Running a text classifier from Hugging Face."""

from obverse.evaluation.function_scorer import Classify, Tokenise
from obverse.evaluation.huggingface_model import HuggingFaceClassifier
from obverse.hardware import Device, choose_device
from obverse.records import Record, fields_of

_TOKENS_AT_ONCE = 4096


def huggingface_function(
    classifier: HuggingFaceClassifier, device: Device = "auto"
) -> tuple[Classify, Tokenise]:
    """A function that runs the `classifier` on `device`, and one that shows where it truncates."""
    import torch

    from obverse.encoding.batches import token_batches

    tokenizer, model = classifier.tokenizer, classifier.model.to(choose_device(device)).eval()
    labels, limit, pads = classifier.labels, classifier.token_limit, classifier.pads

    def classify(texts: list[str]) -> list[dict[str, float]]:
        options = {"truncation": True, "max_length": limit}
        lengths = list(map(len, tokenizer(texts, **options)["input_ids"]))
        batches = token_batches(lengths, _TOKENS_AT_ONCE) if pads else zip(range(len(texts)))
        answers: dict[int, list[float]] = {}
        for batch in batches:
            some = [texts[index] for index in batch]
            inputs = tokenizer(some, padding=pads, return_tensors="pt", **options)
            with torch.inference_mode():
                logits = model(**inputs.to(model.device)).logits.cpu().double()
            answers.update(zip(batch, logits.softmax(dim=1).tolist(), strict=True))
        return [dict(zip(labels, answers[index], strict=True)) for index in range(len(texts))]

    def tokenise(text: Record) -> tuple[list[int], bool]:
        tokens = tokenizer(*fields_of(text), truncation=True, max_length=limit)["input_ids"]
        return tokens, len(tokens) >= limit

    return classify, tokenise
