"""Make `carm_models` name the rows of its test figure, which is never an in-sample one."""

from alembic import op

revision = "0003"
down_revision = "0002"

VIEW = """\
CREATE VIEW carm_models AS
SELECT m.name AS model, m.version, m.is_current, m.algorithm, m.target, m.cases, m.rules,
    m.last_rule_id - m.first_rule_id + (m.rules IS NULL) AS rules_mined,
    (SELECT c.label FROM carm_stored_rules r CROSS JOIN carm_stored_classes c
        WHERE m.rules IS NOT NULL AND r.rule_id = m.last_rule_id
        AND c.model_id = m.model_id AND c.class_index = r.class_index) AS default_class,
    1.0 * (m.cases - m.training_errors) / m.cases AS training_accuracy,
    t.accuracy AS test_accuracy,
    m.created_at, m.source_table, m.source_query, m.skipped, m.training_errors, m.complete,
    CASE m.algorithm WHEN 'scorecard' THEN m.scale END AS scale,
    json_extract(m.settings, '$.min_support') AS min_support,
    json_extract(m.settings, '$.min_confidence') AS min_confidence,
    json_extract(m.settings, '$.support_of') AS support_of,
    json_extract(m.settings, '$.max_length') AS max_length,
    json_extract(m.settings, '$.max_candidates') AS max_candidates,
    json_extract(m.settings, '$.max_bins') AS max_bins,
    json_extract(m.settings, '$.max_rules') AS max_rules,
    json_extract(m.settings, '$.prune') AS prune,
    json_extract(m.settings, '$.missing') AS missing,
    json_extract(m.settings, '$.class_weight') AS class_weight,
    json_extract(m.settings, '$.builder') AS builder,
    json_extract(m.settings, '$.preset') AS preset,
    CASE WHEN json_type(m.settings, '$.rows_seen') IS NULL THEN m.settings
        ELSE json_remove(m.settings, '$.rows_seen') END AS settings,
    m.warnings, m.passes, m.seconds,
    t.method AS test_method, t.source AS test_source, t.cases AS test_cases
FROM carm_stored_models m
LEFT JOIN carm_stored_evaluations t ON t.evaluation_id = (
    SELECT max(e.evaluation_id) FROM carm_stored_evaluations e
    WHERE e.name = m.name AND e.version = m.version AND e.method != 'in-sample')
ORDER BY m.name, m.version"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql("DROP VIEW IF EXISTS carm_models")
    op.get_bind().exec_driver_sql(VIEW)
