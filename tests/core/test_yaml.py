import pytest

from viewrl.core.errors import UserError
from viewrl.core.yaml_io import parse_yaml, read_yaml


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-4", 0.0001),
        ("1.0e6", 1e6),
        ("-.5", -0.5),
        ("010", 10),
        ("100_000", 100000),
        ("no", "no"),
        ("12:00:00", "12:00:00"),
        ("2026-01-01", "2026-01-01"),
        ("False", False),
        ("", None),
        ("'1e-4'", "1e-4"),
    ],
)
def test_scalars_mean_what_they_look_like(text, value):
    parsed = parse_yaml(f"key: {text}", "f")["key"]
    assert (parsed, type(parsed)) == (value, type(value))


def test_a_duplicate_key_names_both_lines():
    with pytest.raises(UserError, match=r"f\.yaml, line 4: duplicate key 'lr', first given on line 2"):
        parse_yaml("ppo:\n  lr: 1\n  clip: 2\n  lr: 3\n", "f.yaml")


def test_a_merged_key_may_be_overridden():
    assert parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}", "f")["b"] == {"x": 3, "y": 2}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    (path := tmp_path / "f.yaml").write_bytes("label: λ\r\nseeds: [1]\r\n".encode(encoding))
    assert read_yaml(path) == {"label": "λ", "seeds": [1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a:\xa01\nb: 2".encode(), "non-breaking"),
        (b"a:\n\tb: 1", "line 2.*not tabs"),
        (b"a: caf\xe9 x", "UTF-8"),
        (b"a: !!python/name:os.getcwd ''", "constructor"),
    ],
)
def test_unreadable_files_name_the_cause(content, message):
    with pytest.raises(UserError, match=message):
        parse_yaml(content, "f")


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} {{<<: {{}}, l: *a{n - 1}, r: *a{n - 1}}}\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "more than 200,000 values"),
        ("&a [*a]", "values"),
        ("[" * 60 + "]" * 60, "50 levels"),
        ("#" * 1_000_001, "bytes"),
    ],
    ids=["aliases", "a circle", "nesting", "size"],
)
def test_limits(tmp_path, text, message):
    (path := tmp_path / "big.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_yaml(path)
