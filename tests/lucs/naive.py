"""The LUCS-KDD procedure with sets and loops."""

from collections import Counter
from itertools import combinations


def chi_squared(cases, correct, members, total):
    spread = cases * (total - cases) * members * (total - members)
    return total * (correct * total - cases * members) ** 2 / spread if spread else 0


def learn(training, whole, support, confidence, most_rules=80_000, most_sets=500_000):
    """Rules as (items, class, percent, correct, cases, class cases)."""
    seen = Counter(item for row in whole for item in row[:-1])
    place = {item: at for at, item in enumerate(sorted(seen, key=lambda it: (-seen[it], it)))}
    classes = sorted({row[-1] for row in whole})
    counts = Counter(
        items for row in training for size in range(1, 8) for items in combinations(row, size)
    )
    frequent = [items for items in counts if counts[items] * 100 >= support * len(training)]
    rules, made = [], 0
    for length in range(1, 7):
        for label in classes:
            if made > most_rules:
                break
            condsets = [it[:-1] for it in frequent if it[-1] == label and len(it) == length + 1]
            for items in sorted(condsets, key=lambda it: sorted(map(place.get, it))[::-1]):
                correct, cases, members = counts[*items, label], counts[items], counts[label,]
                percent = int(correct / cases * 10_000) / 100
                made += percent >= confidence
                statistic = chi_squared(cases, correct, members, len(training))
                if percent >= confidence and statistic > 3.8415:
                    rules.append((items, label, percent, correct, cases, members))
        if sum(len(items) <= length + 1 for items in frequent) > most_sets:
            break
    kept, covered = [], [0] * len(training)
    for rule in sorted(rules, key=lambda rule: (-rule[2], -rule[3])):
        hits = [at for at, row in enumerate(training) if covered[at] <= 3 and {*rule[0]} <= {*row}]
        kept += [rule] if hits else []
        for at in hits:
            covered[at] += 1
    return kept


def classify(rules, row, total):
    votes = Counter()
    for items, label, _, correct, cases, members in rules:
        if {*items} <= {*row}:
            most = chi_squared(cases, min(cases, members), members, total)
            votes[label] += chi_squared(cases, correct, members, total) ** 2 / most
    return max(votes, key=lambda label: (round(votes[label], 9), label), default=None)


def auc(answers, classes):
    """From (actual, predicted) pairs, by ranking them."""

    def statistic(one, other):
        marks = [
            (said == one, real == one) for real, said in answers if said and real in (one, other)
        ]
        marks.sort(key=[(False, True), (False, False), (True, False), (True, True)].index)
        ranks = [rank for rank, (_, member) in enumerate(marks, 1) if member]
        pairs = len(ranks) * (len(marks) - len(ranks))
        return (sum(ranks) - len(ranks) * (len(ranks) + 1) / 2) / pairs if pairs else 0

    found = [statistic(one, other) for one in classes for other in classes if one != other]
    return sum(found) / len(found)
