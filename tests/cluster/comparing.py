import diskcarm
from diskcarm.model.by_class import ByClass


def learnt(source, **options):
    """All that `fit` learns, as values that can be compared."""
    model = diskcarm.fit(source, target="outcome", store="models.db", **options)
    assert len(model.classifier.rules) > 3
    parts = (*vars(model.mined).values(), *vars(model.classifier).values())
    parts = [part.dense() if isinstance(part, ByClass) else part for part in parts]
    return (
        [part.tolist() if hasattr(part, "tolist") else part for part in parts],
        (model.classes, model.class_cases, model.conditions, model.training_errors),
        [(column.name, column.cuts) for column in model.columns],
        model.evaluation and model.evaluation.to_dict(),
    )
