-- What project $1 has past version $2 and event $3. One statement sees one snapshot.
SELECT json_build_object('head', json_build_object(
    'format', (SELECT max(version) FROM acc_format),
    'version', (SELECT coalesce(max(version), 0) FROM acc_commits WHERE project = $1),
    'now', (extract(epoch FROM clock_timestamp()) * 1000000)::bigint,
    'is_known', EXISTS (SELECT FROM acc_commits WHERE project = $1 AND version = $2)
))::text
UNION ALL
SELECT json_build_object('deleted', deleted)::text
FROM acc_commits WHERE project = $1 AND version > $2 AND deleted IS NOT NULL
    -- A mirror that has nothing needs only the receipt that the first commit may hold.
    AND ($2 > 0 OR version = (SELECT min(version) FROM acc_commits WHERE project = $1))
UNION ALL
SELECT json_build_object('record', json_build_object(
    'kind', kind, 'id', id, 'place', place, 'owner', owner, 'body', body
))::text
FROM acc_records WHERE project = $1 AND version > $2
UNION ALL (
    SELECT json_build_object('event', json_build_array(seq, body))::text
    FROM acc_events WHERE project = $1 AND seq > $3 ORDER BY seq DESC LIMIT 10000
)
