"""`@frozen` behaves as the frozen dataclass that it stands for."""

import copy
import dataclasses
import pickle

import pytest

from krender.core.frozen import changed
from krender.expr.nodes import Has, Select, Var
from krender.expr.types import DYN, INT


def test_values_compare_hash_and_print_by_their_fields():
    node = Select(Var("a"), "b", type=INT)
    assert node == Select(Var("a"), name="b", optional=False)
    assert hash(node) == hash(Select(Var("a"), "b"))
    assert node not in (Select(Var("a"), "c"), Has(Var("a"), "b"), ("a", "b"))
    assert repr(Var("a")) == f"Var(type={DYN!r}, name='a')"


def test_a_value_is_changed_only_in_a_copy():
    node = Var("a", type=INT)
    with pytest.raises(dataclasses.FrozenInstanceError):
        node.name = "b"
    for made in (changed(node, name="b"), dataclasses.replace(node, name="b")):
        assert (made, made.type, node.name) == (Var("b"), INT, "a")
    assert copy.deepcopy(node) == pickle.loads(pickle.dumps(node)) == node


def test_a_wrong_argument_is_an_error():
    with pytest.raises(TypeError, match=r"Var.__init__.*'name'"):
        Var()
    with pytest.raises(TypeError):
        Var("a", INT)
