from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
import pytest

from everdict import specs
from everdict.errors import Invalid
from everdict.specs import Ref, Spec, documents


class Cat(Spec, tag_field="kind", tag="cat"):
    lives: Annotated[int, msgspec.Meta(ge=1)] = 9


class Dog(Spec, tag_field="kind", tag="dog"):
    lead: float = 1

    def __post_init__(self):
        if self.lead > 10:
            raise Invalid("is too long.", "lead")


class Home(Spec):
    id: specs.Id = "home"
    pets: Annotated[list[Cat | Dog], msgspec.Meta(max_length=2)] = []
    vet: specs.Id | Ref | None = None
    door: Literal["open", "shut"] = "shut"
    warm: bool = True
    limit: int | None = 5
    headers: dict[str, str] = {}
    extra: Any = None
    raw: specs.Verbatim = None


def parse(text):
    return specs.parse(Home, documents.load(text))


def test_each_value_takes_the_type_that_its_field_wants():
    home = parse("{id: 1.10, warm: No, limit: '3', pets: [{kind: dog, lead: 2}], extra: [1.10], raw: [1.10]}")
    assert home == Home(id="1.10", warm=False, limit=3, pets=[Dog(lead=2.0)], extra=[1.1], raw=["1.10"])
    assert type(home.id) is str


@pytest.mark.parametrize("text", ["2027-03-01 09:00", "2027-03-01T09:00+01:00", "2027-03-01T09:00:00Z"])
def test_a_time_needs_no_seconds_but_is_more_than_a_date(text):
    assert specs.parse(datetime, text) == datetime.fromisoformat(text)
    with pytest.raises(Invalid, match="must be a time"):
        specs.parse(datetime, text[:10])


@pytest.mark.parametrize("number", ["0900", "20270301", 2027])
def test_a_number_is_not_read_as_a_time_in_1970(number):
    with pytest.raises(Invalid, match="must be a time"):
        specs.parse(datetime, number)


def test_a_reference_is_a_bare_id_or_an_id_with_a_version():
    assert Ref.of(parse("vet: 7").vet) == Ref(id="7", version="latest")
    assert Ref.of(parse("vet: {id: a, version: 2}").vet) == Ref(id="a", version="2")


def test_an_empty_key_means_the_default_unless_null_has_a_meaning():
    assert parse("pets:\nlimit:\n") == Home(limit=None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dor: open", 'dor: unknown key. Did you mean "door"?'),
        ("door: Open", 'door: "Open" is unknown. Did you mean "open"?'),
        ("pets: [{kind: cat}, {kind: dig}]", 'pets[1].kind: "dig" is unknown. Did you mean "dog"?'),
        ("pets: [{}]", "pets[0].kind: is required. Known: cat, dog."),
        ("pets: [{kind: dog, lead: 11}]", "pets[0].lead: is too long."),
        ("pets: [{kind: dog, lead: '1,5'}]", 'must be a number, such as 1200.5, not "1,5".'),
        ("pets: [{kind: dog, lead: nan}]", "must be a finite number."),
        ("pets: [{kind: cat, lives: 0}]", "pets[0].lives: Expected int >= 1."),
        ("pets: [1, 2, 3]", "pets: has 3 items. The limit is 2."),
        ("vet: {version: 1}", "vet.id: is required."),
        ('id: "a\\n"', "is not up to 100 letters"),
        ("limit: 1.5", "limit: must be a whole number, such as 1200, not 1.5."),
        ("limit: 99999999999999999999", "limit: is too large."),
        ("headers: Bearer abc", "headers: must be keys with values, such as {a: b}, not a single value."),
        ('extra: {a: ["\\0"]}', "extra.a[0]: holds a NUL character"),
        ('{"extra": "\\ud800"}', "extra: holds half of a Unicode surrogate pair"),
        ('{"\\ud800": 1}', "holds half of a Unicode surrogate pair"),
        ('{"pets": [{"kind": "\\ud800"}]}', "holds half of a Unicode surrogate pair"),
        ("", "not empty."),
        pytest.param('{"extra": ' + "[" * 70 + "]" * 70 + "}", "more than 64 levels", id="deep"),
    ],
)
def test_a_refusal_names_the_field_and_the_cause(text, message):
    with pytest.raises(Invalid) as refusal:
        parse(text)
    assert message in str(refusal.value)


def test_a_digest_ignores_the_order_of_keys_but_not_their_values():
    assert specs.digest({"a": 1, "b": 2}) == specs.digest({"b": 2, "a": 1}) != specs.digest({"a": 2, "b": 1})
