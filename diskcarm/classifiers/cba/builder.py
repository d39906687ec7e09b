"""CBA-CB: cover the cases with rules, then cut the list where it makes the fewest errors."""

import numpy as np

from diskcarm.classifiers.assembly import Builder, Built, assemble
from diskcarm.classifiers.cba.m1 import m1
from diskcarm.classifiers.cba.m2 import m2
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.kinds import FirstMatch
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import Condition, Rules


class CbaBuilder(Builder):
    one_class = True

    def choose_rules(self, rules: Rules) -> Coverage:
        with self.cases.stage("build"):
            coverage = (m1 if self.settings.builder == "m1" else m2)(self.cases, rules)
            return self.cut_off(coverage, rules)

    def cut_off(self, coverage: Coverage, rules: Rules) -> Coverage:
        """Stage 3 of M1 and M2: end at the first rule with the lowest totalErrors.

        We count the correct cases instead: those of the rules so far, and of the default class.
        """
        labels, weights, decided = rules.label[coverage.kept], self.weights, coverage.decided
        if not len(labels):
            return coverage
        by_rules = (decided.at(np.arange(len(labels)), labels) * weights[labels]).cumsum()
        remaining = (self.cases.class_cases - covered for covered in decided.running_totals())
        by_default = np.concatenate([(some * weights).max(axis=1) for some in remaining])
        return coverage.head(int((by_rules + by_default).argmax()) + 1)

    def finish(self, conditions: list[Condition], found: Ruleitems, coverage: Coverage) -> Built:
        mined, classifier = assemble(self.cases, found.rules, coverage, self.weights)
        weights = tuple(self.weights.tolist())
        decision = FirstMatch(mined.take(classifier.rules), classifier, weights)
        confusion, decided = np.zeros((decision.classes,) * 2, np.int64), classifier.decided
        np.add.at(confusion, (decided.label, decision.rules.label[decided.rule]), decided.value)
        scores = decision.no_scores()
        np.add.at(scores, decision.bins_of_rules()[decided.rule], decided.value)
        return Built(conditions, mined, classifier, confusion, scores)
