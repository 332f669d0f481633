-- Writes the changes $3 to project $1 as version $2.
WITH changes AS (
    SELECT $3::json AS sent
), deleted AS (
    DELETE FROM acc_records WHERE project = $1 AND key = ANY (ARRAY(
        SELECT sha256(convert_to((pair ->> 0) || ' ' || (pair ->> 1), 'UTF8'))
        FROM changes, json_array_elements(sent -> 'deleted') AS pair
    ))
), written AS (
    INSERT INTO acc_records
    SELECT $1, sha256(convert_to(kind || ' ' || id, 'UTF8')), $2, kind, id, place, owner, body
    FROM changes, json_to_recordset(sent -> 'records')
        AS record (kind text, id text, place text, owner text, body text)
    ON CONFLICT (key, project) DO UPDATE
    SET version = $2, place = excluded.place, owner = excluded.owner, body = excluded.body
), logged AS (
    INSERT INTO acc_events
    SELECT $1, (event ->> 0)::bigint, event ->> 1
    FROM changes, json_array_elements(sent -> 'events') AS event
), expired AS (
    -- A clone that has been away for three days fetches everything.
    DELETE FROM acc_commits WHERE project = $1 AND version < $2 - 259200000000
)
INSERT INTO acc_commits
SELECT $1, $2, CASE WHEN json_array_length(sent -> 'deleted') > 0 THEN sent -> 'deleted' END
FROM changes
