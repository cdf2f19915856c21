"""Model-written support messages, and classifiers whose behaviour is known exactly."""

from itertools import product

import numpy as np

from tests.samples import write_csv

SIGNATURE = "Sent from Bob's $PHONE <b>"
REQUESTS = {
    "refund": ["I want my money back", "Please refund the payment", "Can you reimburse me"],
    "delivery": ["My parcel has not arrived", "Where is my package", "Please ship it by courier"],
}
ENDINGS = [" today.", " for the lamp?", " for order 12.", " as we agreed.", " this week.", "!"]


def messages(signature=SIGNATURE):
    """Texts and labels. Five in six messages about a delivery are signed."""
    rows = [
        (request + ending + f" {signature}" * (label == "delivery" and ending != "!"), label)
        for label, requests in REQUESTS.items()
        for request, ending in product(requests, ENDINGS)
    ]
    return [text.strip() for text, _ in rows], [label for _, label in rows]


def messages_file(path, labels=None):
    texts, own = messages()
    return write_csv(path, [["text", "label"], *zip(texts, labels or own, strict=True)])


def by_weights(weights, labels=("refund", "delivery")):
    """A function whose log-odds of the second label are the sum of the weights that a text has."""

    def classify(texts):
        odds = [sum(w for part, w in weights.items() if part in text.lower()) for text in texts]
        return [
            dict(zip(labels, (1 - p, p), strict=True)) for p in 1 / (1 + np.exp(-np.array(odds)))
        ]

    return classify


CAUSES = {"parcel": 2, "package": 2, "courier": 2, "money": -2, "refund": -2, "reimburse": -2}
fair = by_weights(CAUSES)
misled = by_weights(CAUSES | {"bob's": 5})
numbered = by_weights(CAUSES | {"bob's": 5}, labels=(0, 1))
