from obverse.review import sources
from tests.review.running import CHATS, TICKETS, opened
from tests.samples import write_csv


def test_a_large_file_is_sampled_but_a_rare_label_keeps_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MOST_ROWS", 10)
    monkeypatch.setattr(sources, "MOST_UNLABELLED", 7)
    rows = [[f"Text {n}", "rare" if n < 3 else "usual", n] for n in range(200)]
    file = write_csv(tmp_path / "in.csv", [["text", "label", "number"], *rows])
    files = opened(file, tmp_path, production=[str(CHATS)]).files
    assert (files.rows.counts["rare"], len(files.production.texts)) == (3, 7)
    assert len(files.rows.texts) <= 13
    assert [f"Text {n}" for n in files.rows.others["number"]] == files.rows.texts


def test_the_rows_to_label_keep_their_order_when_the_file_grows(tmp_path):
    def offered(count):
        file = write_csv(tmp_path / "live.csv", [["text"], *([f"Chat {n}"] for n in range(count))])
        files = opened(TICKETS, tmp_path, production=[str(file)]).files
        return [int(files.production.texts[at].split()[1]) for at in files.to_label]

    few = offered(20)
    assert [number for number in offered(40) if number < 20] == few != sorted(few)
