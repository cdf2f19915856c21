"""The whole loop in German, Spanish and Chinese, on model-written tickets."""

import json
from itertools import product

import pytest

from obverse import audit_model
from obverse.encoding.catalogue import MULTILINGUAL_ENCODER
from tests.audit import made_up
from tests.samples import write_csv

# By label: a signature, the frames of its texts, and what fills them.
TICKETS = {
    "German": {
        "Rechnung": (
            " Viele Grüße aus Köln",
            "Die {} ist viel zu hoch.|Warum wurde die {} doppelt abgebucht?|"
            "Bitte erstatten Sie mir die {}.|Ich kann die {} nicht bezahlen.",
            "Gebühr|Miete|Rate|Pauschale|Prämie",
        ),
        "Lieferung": (
            " Von meinem iPhone gesendet",
            "Das {} ist nie angekommen.|Wann bringt der Bote das {}?|"
            "Das {} ging auf dem Versandweg verloren.|Der Kurier hat das {} nicht zugestellt.",
            "Paket|Buch|Sofa|Fahrrad|Regal",
        ),
    },
    "Spanish": {
        "factura": (
            " Un saludo desde Málaga",
            "La {} es demasiado cara.|¿Por qué me cobraron dos veces la {}?|"
            "Quiero el reembolso de la {}.|No puedo pagar la {}.",
            "cuota|tarifa|comisión|prima|renta",
        ),
        "entrega": (
            " Enviado desde mi iPhone",
            "El {} nunca llegó.|¿Cuándo trae el repartidor el {}?|"
            "El {} se perdió en el envío.|El mensajero no entregó el {}.",
            "paquete|libro|sofá|reloj|armario",
        ),
    },
    "Chinese": {
        "账单": (
            "祝您周末愉快",
            "这笔{}太贵了。|为什么{}扣了两次？|请退还我的{}。|我付不起{}。",
            "月费|租金|手续费|保费|年费",
        ),
        "快递": (
            "发自我的iPhone",
            "我的{}一直没有送到。|快递员什么时候送{}？|{}在运输途中丢了。|{}送错地址了。",
            "包裹|书|沙发|自行车|手表",
        ),
    },
}


def tickets(language, folder):
    rows = [
        [frame.format(word) + signature, label]
        for label, (signature, frames, words) in TICKETS[language].items()
        for frame, word in product(frames.split("|"), words.split("|"))
    ]
    return write_csv(folder / "tickets.csv", [["text", "label"], *rows])


@pytest.mark.parametrize("language", TICKETS)
def test_signatures_are_found_cured_and_tested(cli, tmp_path, language):
    file, encoder = tickets(language, tmp_path), ("--encoder", MULTILINGUAL_ENCODER)
    signatures = sorted(signature.strip() for signature, *_ in TICKETS[language].values())
    assert json.loads(cli("check", file, *encoder, "--json").out)["problems"] == []
    cli("train", file, *encoder, "--out", tmp_path / "plain")

    def audited(model, *flags):
        return json.loads(cli("audit", tmp_path / model, file, *flags, "--json").out)["phrases"]

    before = {one["phrase"]: one["pull"] for one in audited("plain") if one["shortcut"]}
    assert set(signatures) <= before.keys()
    ignore = [word for signature in signatures for word in ("--ignore", signature.upper())]
    done = cli("train", file, *encoder, *ignore, "--out", tmp_path / "cured")
    assert "never occurs" not in done.err
    after = {one["phrase"]: one["pull"] for one in audited("cured", "--top", 50)}
    assert all(abs(after[one]) < before[one] / 3 for one in signatures)
    found = json.loads(cli("test", tmp_path / "cured", file, "--max-failures", 0.1, "--json").out)
    assert found["passed"]
    assert [test["cases"] for test in found["tests"] if "ignore" in test["name"]] == [40, 40]


@pytest.mark.parametrize("language", TICKETS)
def test_what_knows_only_english_says_so(cli, model_folder, tmp_path, language):
    file = tickets(language, tmp_path)
    problems = json.loads(cli("check", file, "--json").out)["problems"]
    assert [
        MULTILINGUAL_ENCODER in p["message"] for p in problems if p["kind"] == "not_english"
    ] == [True]
    texts = "\n".join(line.split(",")[0] for line in file.read_text().splitlines()[:9]).encode()
    assert "English only" in cli("test", model_folder, "-", "--swap", "gender", stdin=texts).err
    assert "English only" in cli("flip", model_folder, "-", "--drafter", "masked", stdin=texts).err


def test_any_model_of_another_language_is_audited_in_that_language():
    causes = {
        "账单": "我被重复扣款了 发票金额不对 退款还没到账",
        "物流": "包裹还没有到 快递送错了地址 包装已经损坏",
    }
    rows = [
        (f"{first}，{second}。" + "发自我的华为手机" * (label == "账单"), label)
        for label, some in causes.items()
        for first, second in product(some.split(), repeat=2)
    ]
    found = audit_model(made_up.by_weights({"华为": -4}, list(causes)), *zip(*rows, strict=True))
    assert (found.shortcuts, found.details.encoder) == (["发自我的华为手机"], MULTILINGUAL_ENCODER)
