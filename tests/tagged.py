"""Model-written tickets that have none, one or two of three labels."""

import random

from tests.samples import write_csv

CLAUSES = {
    "billing": ["I was billed twice.", "The invoice is wrong.", "Please refund the fee."],
    "delivery": ["My parcel is late.", "The courier lost the box.", "Delivery took a month."],
    "login": ["I forgot my password.", "I cannot log in.", "The login page fails."],
}
GREETINGS = ["Hello.", "Good morning.", "Hi there.", "Thanks.", "Me again.", "Dear shop."]
SETS = ["billing", "delivery", "login", "billing delivery", "delivery login", "billing login", ""]


def tickets(count=56, name="Ticket"):
    """Distinct texts, each with its labels."""
    rng = random.Random(name)
    for number in range(count):
        labels = SETS[number % len(SETS)].split()
        clauses = [rng.choice(GREETINGS), *(rng.choice(CLAUSES[label]) for label in labels)]
        yield f"{name} {number}: {' '.join(clauses)}", labels


def write_tickets(path, count=56, separator="/"):
    rows = (
        (text, separator.join(labels), "ab"[number % 2])
        for number, (text, labels) in enumerate(tickets(count, path.stem))
    )
    return write_csv(path, [("text", "tags", "team"), *rows])
