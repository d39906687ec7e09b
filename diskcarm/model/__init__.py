"""What a run produces, as plain values: columns, conditions, rules and a classifier."""

from diskcarm.model.column import Column, LeftOut
from diskcarm.model.condition import Condition
from diskcarm.model.model import Model
from diskcarm.model.rule import NO_ITEM, Classifier, Rule, Rules

__all__ = ["NO_ITEM", "Classifier", "Column", "Condition", "LeftOut", "Model", "Rule", "Rules"]
