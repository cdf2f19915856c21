from dataclasses import replace

import pytest

from obverse.model.card import model_card
from obverse.model.folder import load_model


@pytest.mark.parametrize("no_examples", [False, True])
def test_the_card_quotes_the_cures_unless_told_not_to(model_folder, no_examples):
    cures = {"ignore": "Ann Lee, Accounts", "ignore_pattern": "ACME-[0-9]+", "swap": "Ann,Bo"}
    model = load_model(model_folder)
    card = model_card(replace(model, spec=model.spec.but(**cures, no_examples=no_examples)))
    assert {given in card for given in cures.values()} == {not no_examples}
