"""Data files given straight to the commands."""

import random
from pathlib import Path


def test_baskets_are_recognised_and_an_item_is_their_target(call):
    draw = random.Random(1)
    baskets = [draw.sample("abcdefgh", draw.randint(1, 6)) for _ in range(100)]
    lines = (",".join(basket + ["whole milk"] * ("a" in basket)) for basket in baskets)
    Path("till.csv").write_text("\n".join(lines))
    assert call("fit till.csv --target 'whole milk' --json").json["classes"] == ["no", "yes"]
    assert call("evaluate till.csv --name till --json").json["accuracy"] == 1
    assert call("evaluate till.csv --target 'whole milk' --folds 2 --json").json["accuracy"] > 0.9
    assert len(call("predict till.csv").out.splitlines()) == 101
    assert "did you mean 'whole milk'" in call("mine till.csv --target 'whole mlk'", 2).err


def test_short_rows_under_a_header_are_not_baskets(call):
    rows = (",".join("vwxyz"[: 1 + n % 5]) for n in range(40))
    Path("short.csv").write_text("a,b,c,d,e\n" + "\n".join(rows))
    assert "line 2 " in call("import short.db short.csv", 2).err


def test_new_rows_are_read_with_the_decimal_mark_of_training(call):
    Path("pay.tsv").write_text("pay\ty\n" + "1.200\tlow\n3.400\thigh\n" * 10)
    call("fit pay.tsv --target y --decimal ,")
    assert call("evaluate pay.tsv --name pay --json").json["accuracy"] == 1


def test_items_that_are_not_json_arrays_are_refused(call):
    Path("tags.csv").write_text("tags,y\n" + '"a,b",p\n"b,c",q\n' * 9)
    assert "no JSON array" in call("fit tags.csv --target y --items tags", 2).err
    assert not Path("tags.db").exists()


def test_the_one_classifier_is_listed_without_its_name(call):
    Path("few.csv").write_text("a,y\n" + "x,p\nz,q\n" * 9)
    call("fit few.csv --target y")
    call("mine few.db --target y")
    assert "(default)" in call("rules few.db").out
    assert "--name" in call("rules few.db --all", 2).err
