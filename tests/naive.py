"""CBA and CMAR as their papers give them, with sets, loops and exact fractions.

It shares no code with diskcarm. A table is a dict of columns, in which None is missing, a list is
a basket, and numbers are cut into intervals. An item is (column, is missing, value), so that
tuples sort in item order; an interval's value is its number, from 0.
"""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, takewhile
from typing import NamedTuple

Z_AT_25_PERCENT = 0.6744897501960817
CHI_SQUARED_AT_5_PERCENT = 3.841458820694124


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def best_split(pairs, copies):
    """(bits saved, left, right) of sorted (value, label) pairs, or None if MDL says stop."""
    labels, best = [label for _, label in pairs], None
    for at in range(1, len(pairs)):
        if pairs[at - 1][0] != pairs[at][0]:
            bits = at * entropy(labels[:at]) + (len(pairs) - at) * entropy(labels[at:])
            if best is None or bits < best[0] - 1e-9:
                best = bits, at
    if best is None:
        return None
    bits, at = best
    whole, left, right = (len(set(p)) * entropy(p) for p in (labels, labels[:at], labels[at:]))
    delta = math.log2(3 ** len(set(labels)) - 2) - (whole - left - right)
    saved = len(pairs) * entropy(labels) - bits
    if saved * copies <= math.log2(len(pairs) * copies - 1) + delta:
        return None
    return saved, pairs[:at], pairs[at:]


def gaps(values, labels, max_bins=16, copies=1):
    """Fayyad and Irani's cuts, best first, each as the two values that it lies between."""
    pairs = [pair for pair in zip(values, labels, strict=True) if pair[0] is not None]
    pairs.sort(key=lambda pair: pair[0])
    found, splits = [], [best_split(pairs, copies)]
    while (splits := [split for split in splits if split]) and len(found) + 1 != max_bins:
        best = min(splits, key=lambda split: (-round(split[0], 9), split[1][0]))
        splits.remove(best)
        _, left, right = best
        found.append((left[-1][0], right[0][0]))
        splits += [best_split(left, copies), best_split(right, copies)]
    return sorted(found)


def pessimistic_error(cases, correct):
    """C4.5's upper bound at a confidence factor of 25%."""
    if cases == correct:
        return 1 - 0.25 ** (1 / cases)
    errors, z2 = min(cases - correct + 0.5, cases), Z_AT_25_PERCENT**2
    return (errors + z2 / 2 + math.sqrt(z2 * (errors * (1 - errors / cases) + z2 / 4))) / (
        cases + z2
    )


def chi_squared(matched, both, members, total):
    """Summed over the four cells of the contingency table."""
    cells = [
        (both, matched, members),
        (matched - both, matched, total - members),
        (members - both, total - matched, members),
        (total - matched - members + both, total - matched, total - members),
    ]
    if not all(row and column for _, row, column in cells):
        return 0
    expected = [(seen, Fraction(row * column) / total) for seen, row, column in cells]
    return sum((seen - mean) ** 2 / mean for seen, mean in expected)


def max_chi_squared(p, c, n):
    e = sum(1 / Fraction(x * y) for x in (p, n - p) for y in (c, n - c))
    return (min(p, c) - Fraction(p * c) / n) ** 2 * n * e


class Rule(NamedTuple):
    condset: tuple
    label: object
    cases: int
    correct: int


class Classifier(NamedTuple):
    rules: list
    default: object
    decided: list
    """For each rule and then the default: the cases of each class that reach it first."""


@dataclass
class Learner:
    """Options are named as diskcarm's. Each row stands for `copies` equal cases."""

    table: dict
    target: str = "y"
    min_support: str = "0.01"
    min_confidence: str = "0.5"
    min_lift: str = "0"
    support_of: str = "class"
    max_length: int = 99
    max_bins: int = 16
    prune: str = "redundant"
    keep_infrequent: bool = False
    missing: str = "item"
    class_weight: object = None
    classes: tuple = ()
    require: tuple = ()
    min_cover: int = 3
    cover_by: str = "correct"
    copies: int = 1

    def __post_init__(self):
        self.y = {row: y for row, y in enumerate(self.table[self.target]) if y is not None}
        self.labels = sorted(set(self.y.values()), key=lambda y: (isinstance(y, str), y))
        self.members = {y: {row for row in self.y if self.y[row] == y} for y in self.labels}
        asked = self.class_weight or {}
        self.weight = {
            y: Fraction(1, len(rows)) if asked == "balanced" else Fraction(str(asked.get(y, 1)))
            for y, rows in self.members.items()
        }
        self.gaps, self.having, self._matched = {}, {}, {(): set(self.y)}
        for column in self.table.keys() - {self.target}:
            self.having |= self._items(column)

    def _items(self, column):
        cells = {row: self.table[column][row] for row in self.y}
        known = [cell for cell in cells.values() if cell is not None]
        if all(isinstance(cell, int | float) for cell in known) and set(known) - {0, 1}:
            cuts = gaps(cells.values(), self.y.values(), self.max_bins, self.copies)
            self.gaps[column] = cuts
            if not cuts and (self.missing == "skip" or len(known) == len(cells)):
                return {}
            for row, cell in cells.items():
                cells[row] = None if cell is None else sum(cell > low for low, _ in cuts)
        having = {}
        for row, cell in cells.items():
            for value in cell if isinstance(cell, list) else [cell]:
                if value is not None or self.missing == "item":
                    having.setdefault((column, value is None, value), set()).add(row)
        baskets = any(isinstance(cell, list) for cell in known)
        constant = not baskets and any(len(rows) == len(cells) for rows in having.values())
        return {} if not known or (constant and self.prune != "none") else having

    def matched(self, condset):
        if condset not in self._matched:
            self._matched[condset] = self.matched(condset[:-1]) & self.having[condset[-1]]
        return self._matched[condset]

    def counted(self, condset, label):
        rows = self.matched(condset)
        counts = len(rows), len(rows & self.members[label])
        return Rule(condset, label, *(count * self.copies for count in counts))

    def by_class(self, rows):
        return [len(rows & self.members[y]) * self.copies for y in self.labels]

    def weigh(self, rows):
        counts = zip(self.labels, self.by_class(rows), strict=True)
        return sum(self.weight[y] * n for y, n in counts)

    def support(self, rule):
        return self.weight[rule.label] * rule.correct

    def confidence(self, rule):
        return self.support(rule) / self.weigh(self.matched(rule.condset))

    def share(self, rule):
        """Support, of the rule's class or of all cases."""
        among = self.y if self.support_of == "all" else self.members[rule.label]
        return Fraction(rule.correct, len(among) * self.copies)

    def frequent(self, rule):
        fewest = 1 if self.support_of == "all" else 2
        return rule.correct >= fewest and self.share(rule) >= Fraction(self.min_support)

    def ruleitems(self, label):
        """Apriori: every candidate whose subsets are all frequent."""
        level = {()}
        for length in range(self.max_length):
            longer = [
                (*old, new) for old in level for new in self.having if not old or old[-1] < new
            ]
            candidates = [
                self.counted(condset, label)
                for condset in longer
                if all(subset in level for subset in combinations(condset, length))
            ]
            yield from candidates
            level = {rule.condset for rule in candidates if self.frequent(rule)}

    def is_rule(self, rule):
        if not (rule.correct if self.keep_infrequent else self.frequent(rule)):
            return False
        prior = self.weigh(self.members[rule.label]) / self.weigh(set(self.y))
        least = max(Fraction(self.min_confidence), Fraction(self.min_lift) * prior)
        return self.confidence(rule) >= least and self.allowed(rule.condset)

    def allowed(self, condset):
        return set(self.require) <= {column for column, _, _ in condset}

    def rank(self, rule):
        ties = len(rule.condset), rule.condset, self.labels.index(rule.label)
        return -self.confidence(rule), -self.support(rule), *ties

    def rules(self, one_class):
        """CBA-RG. With `one_class`, a condset yields a rule for its most confident class only."""
        ruleitems = (rule for y in self.classes or self.labels for rule in self.ruleitems(y))
        rules = sorted(filter(self.is_rule, ruleitems), key=self.rank)
        if one_class:
            best = {rule.condset: rule for rule in reversed(rules)}
            rules = [rule for rule in rules if best[rule.condset] == rule]
        if self.prune == "pessimistic":
            return [rule for rule in rules if not self.worse_than_a_parent(rule)]
        return without_redundant(rules) if self.prune == "redundant" else rules

    def worse_than_a_parent(self, rule):
        subsets = filter(self.allowed, combinations(rule.condset, len(rule.condset) - 1))
        parents = [self.counted(subset, rule.label) for subset in subsets]
        error = pessimistic_error(rule.cases, rule.correct)
        return any(error > pessimistic_error(it.cases, it.correct) for it in parents)

    def majority(self, rows):
        rows = rows or set(self.y)
        return max(self.labels, key=lambda y: self.weigh(rows & self.members[y]))

    def classifier(self, rules):
        remaining, decided = set(self.y), []
        for rule in rules:
            decided.append(self.by_class(remaining & self.matched(rule.condset)))
            remaining -= self.matched(rule.condset)
        return Classifier(rules, self.majority(remaining), [*decided, self.by_class(remaining)])

    def m1(self, rules):
        remaining, kept, rule_errors, total_errors = set(self.y), [], 0, []
        for rule in rules:
            temp = remaining & self.matched(rule.condset)
            if temp & self.members[rule.label]:
                kept.append(rule)
                remaining -= temp
                rule_errors += self.weigh(temp - self.members[rule.label])
                default_errors = self.weigh(remaining - self.members[self.majority(remaining)])
                total_errors.append(rule_errors + default_errors)
        return self.classifier(kept[: total_errors.index(min(total_errors)) + 1] if kept else [])

    def m2(self, rules):
        """The slides' three stages, with two corrections that make the result M1's."""
        covered = {rule: Counter() for rule in rules}  # classCasesCovered
        u, q, a = set(), set(), []
        for row, y in self.y.items():  # stage 1
            matching = [rule for rule in rules if row in self.matched(rule.condset)]
            c_rule = next((rule for rule in matching if rule.label == y), None)
            w_rule = next((rule for rule in matching if rule.label != y), None)
            if c_rule:
                u.add(c_rule)
                covered[c_rule][y] += 1
            if c_rule and c_rule == matching[0]:
                q.add(c_rule)
            elif w_rule:
                a.append((row, y, c_rule, w_rule, matching))

        marked, replace = set(q), {rule: [] for rule in rules}
        for row, y, c_rule, w_rule, matching in a:  # stage 2
            if w_rule in marked:
                covered[w_rule][y] += 1
                covered.get(c_rule, Counter())[y] -= 1
                continue
            for w in u & set(takewhile(lambda rule, c_rule=c_rule: rule != c_rule, matching)):
                replace[w].append((c_rule, row, y))
                covered[w][y] += 1
                q.add(w)
            q |= {c_rule} - {None}  # first correction: the slides leave the cRule out of Q

        remaining = Counter(self.y.values())
        taken, kept, rule_errors, total_errors = set(), [], 0, []
        for r in (rule for rule in rules if rule in q):  # stage 3
            if not covered[r][r.label]:
                continue
            for c_rule, row, y in replace[r]:  # second correction: never increment a count
                covered.get(r if row in taken else c_rule, Counter())[y] -= 1
                taken.add(row)
            remaining -= covered[r]
            rule_errors += sum(self.weight[y] * n for y, n in covered[r].items() if y != r.label)
            by_class = [self.weight[y] * n for y, n in remaining.items()]
            kept.append(r)
            total_errors.append(rule_errors + sum(by_class) - max(by_class, default=0))
        return self.classifier(kept[: total_errors.index(min(total_errors)) + 1] if kept else [])

    def first_match_errors(self, classifier):
        def predicted(row):
            matching = (
                rule.label for rule in classifier.rules if row in self.matched(rule.condset)
            )
            return next(matching, classifier.default)

        return sum(predicted(row) != y for row, y in self.y.items()) * self.copies

    def contingency(self, rule):
        """Matched, both, members and total, with class weights scaled to a mean of 1."""
        matched, members = self.matched(rule.condset), self.members[rule.label]
        scale = len(self.y) * self.copies / self.weigh(set(self.y))
        parts = matched, matched & members, members, set(self.y)
        return [self.weigh(rows) * scale for rows in parts]

    def significant(self, rule):
        matched, both, members, total = table = self.contingency(rule)
        return both * total > matched * members and chi_squared(*table) > CHI_SQUARED_AT_5_PERCENT

    def cmar_rules(self):
        """Those in the CR-tree: significant, and under no more general rule of any class."""
        rules = [rule for rule in self.rules(one_class=False) if self.significant(rule)]
        return without_redundant(rules, any_class=True) if self.prune == "redundant" else rules

    def vote(self, rule):
        matched, _, members, total = table = self.contingency(rule)
        return chi_squared(*table) ** 2 / max_chi_squared(matched, members, total)

    def cover(self, rules):
        covered, kept = dict.fromkeys(self.y, 0), []
        for rule in rules:
            rows = covered.keys() & self.matched(rule.condset)
            if rows if self.cover_by == "any" else rows & self.members[rule.label]:
                kept.append(rule)
                for row in rows:
                    covered[row] += 1
                    if covered[row] > self.min_cover:
                        del covered[row]
        return self.classifier(kept)

    def vote_errors(self, classifier):
        """The fewest and the most, since rounding may break a tie between totals either way."""
        totals = {row: Counter() for row in self.y}
        for rule in classifier.rules:
            vote = self.vote(rule)
            for row in self.matched(rule.condset):
                totals[row][rule.label] += vote
        fewest = most = 0
        for row, votes in totals.items():
            winners = {y for y in votes if votes[y] == max(votes.values())} or {classifier.default}
            fewest += self.y[row] not in winners
            most += winners != {self.y[row]}
        return fewest * self.copies, most * self.copies


def without_redundant(rules, any_class=False):
    """Drop each rule that a more general rule precedes: one of its class, or of any."""
    earlier, kept = set(), []
    for rule in rules:
        condset, label = rule.condset, None if any_class else rule.label
        subsets = (some for size in range(len(condset)) for some in combinations(condset, size + 1))
        if not any((subset, label) in earlier for subset in subsets):
            kept.append(rule)
        earlier.add((condset, label))
    return kept
