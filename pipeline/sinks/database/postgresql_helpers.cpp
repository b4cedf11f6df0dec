// The functions that all tables of a replica share. Those that read its records do so with their owner's
// rights, so a reader needs only the journal.
#include <fmt/format.h>

#include "pipeline/sinks/database/postgresql.hpp"

namespace redoflow::database {
namespace {

constexpr const char* helpers = R"sql(
CREATE OR REPLACE FUNCTION redoflow_scn_at(timestamp) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER {0}
AS 'SELECT max(commit_scn) FROM redoflow_transactions WHERE commit_time <= $1';

CREATE OR REPLACE FUNCTION redoflow_time_of(bigint) RETURNS timestamp LANGUAGE sql STABLE SECURITY DEFINER {0}
AS 'SELECT commit_time FROM redoflow_transactions WHERE commit_scn <= $1 ORDER BY commit_scn DESC, last_change DESC LIMIT 1';

CREATE OR REPLACE FUNCTION redoflow_pad(text, width int, unit text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT $1 || repeat(' ', width - CASE unit WHEN 'bytes' THEN octet_length($1) WHEN 'characters' THEN length($1)
                                   ELSE length(regexp_replace($1, E'[\\U00010000-\\U0010FFFF]', '..', 'g')) END) $$;

-- Gives the change after which a table's rows at that SCN are to be read. `emptied` is its last truncate by then.
CREATE OR REPLACE FUNCTION redoflow_start(of_table bigint, scn bigint, emptied bigint, first_kept bigint, first_snapshot bigint, first_scn bigint)
RETURNS bigint LANGUAGE plpgsql STABLE SECURITY DEFINER {0} AS $$
BEGIN
  IF (SELECT what FROM redoflow_alterations WHERE table_id = of_table AND what LIKE 'table %' AND commit_scn <= scn
       ORDER BY number DESC LIMIT 1) = 'table dropped' THEN
    RETURN 9223372036854775807;
  ELSIF emptied IS NULL THEN
    PERFORM redoflow_check_range(of_table, 0, NULL, first_kept, first_scn);
  END IF;
  PERFORM redoflow_check_end(of_table, scn, emptied, first_snapshot = first_kept, first_scn, true);
  RETURN coalesce(emptied, 0);
END $$;

-- A gap with no value lacks rows, but no change.
CREATE OR REPLACE FUNCTION redoflow_check_end(of_table bigint, scn bigint, emptied bigint, has_snapshot bool, first_scn bigint, needs_rows bool)
RETURNS void LANGUAGE plpgsql STABLE SECURITY DEFINER {0} AS $$
DECLARE
  begins bigint := (SELECT CASE WHEN has_snapshot THEN first_scn WHEN (first_scn <= baseline_scn) IS NOT TRUE THEN baseline_scn END
                      FROM redoflow_tables WHERE id = of_table);
BEGIN
  IF scn < begins THEN
    RAISE 'the journal begins with a snapshot at SCN %', begins USING HINT = 'Ask for a later SCN.';
  ELSIF EXISTS (SELECT FROM redoflow_alterations WHERE table_id = of_table AND what = 'gap'
                   AND (needs_rows OR value IS NOT NULL) AND commit_scn <= scn AND change > coalesce(emptied, 0)) THEN
    RAISE 'rows have changed with no record of it by SCN %', scn USING HINT = 'Ask for an SCN from the next snapshot on.';
  END IF;
END $$;

-- `keyed_at` is for net changes, which go by today's key.
CREATE OR REPLACE FUNCTION redoflow_check_range(of_table bigint, from_scn bigint, keyed_at bigint, first_kept bigint, first_scn bigint)
RETURNS void LANGUAGE plpgsql STABLE SECURITY DEFINER {0} AS $$
BEGIN
  IF EXISTS (SELECT FROM redoflow_tables WHERE id = of_table AND first_change > 0 AND first_change IS DISTINCT FROM first_kept)
     AND (from_scn > first_scn) IS NOT TRUE THEN
    RAISE 'the first rows of the journal have been deleted' USING HINT = 'Ask for a later SCN.';
  ELSIF EXISTS (SELECT FROM redoflow_alterations WHERE table_id = of_table AND what = 'rekeyed' AND commit_scn > keyed_at) THEN
    RAISE 'the table has got another key since SCN %', keyed_at USING HINT = 'Use redoflow history with --net.';
  END IF;
END $$;

-- For one row's `_logged`, newest first: a bit for each value that is not known in the end.
CREATE OR REPLACE FUNCTION redoflow_lost(logged text[]) RETURNS varbit LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  lost varbit := repeat('1', length(logged[1]));
BEGIN
  FOR i IN REVERSE cardinality(logged)..1 LOOP
    lost := (lost & translate(logged[i], 'swu.', '0001')::varbit) | translate(logged[i], 'swu.', '0010')::varbit;
  END LOOP;
  RETURN lost;
END $$;

-- Follows rows from key to key, by the rules of the merge. Keys are numbers here, and a row is named by the place of its
-- first change. Gives each change's row, or 0 if that is gone in the end.
CREATE OR REPLACE FUNCTION redoflow_follow(adds bool[], ends bool[], xids text[], row_ids text[], sources int[], targets int[])
RETURNS int[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  newest int[] := array_fill(0, ARRAY[(SELECT greatest(max(s), max(t)) FROM unnest(sources, targets) AS both_keys (s, t))]);
  row_of int[] := array_fill(0, ARRAY[cardinality(adds)]);
  older int[] := row_of;  -- By row: the one that shares its key, and came there before it.
  xid_of text[] := array_fill(NULL::text, ARRAY[cardinality(adds)]);
  id_of text[] := xid_of;
  is_fresh bool[] := array_fill(false, ARRAY[cardinality(adds)]);
  is_there bool[] := is_fresh;
  step record;
  it int;
  newer int;
BEGIN
  FOR step IN SELECT * FROM unnest(adds, ends, xids, row_ids, sources, targets)
                       WITH ORDINALITY AS change (is_insert, is_delete, xid, id, source, target, place) LOOP
    it := CASE WHEN step.is_insert THEN 0 ELSE newest[step.source] END;
    IF it <> 0 THEN
      newer := 0;
      IF xid_of[it] <> step.xid THEN
        older[it] := 0;
      ELSIF older[it] = 0 THEN
        IF is_fresh[it] AND (step.is_delete OR step.source <> step.target) AND id_of[it] <> step.id THEN it := 0; END IF;
      ELSIF step.id IS NOT NULL OR step.source <> step.target THEN
        WHILE older[it] <> 0 AND (id_of[it] = step.id) IS NOT TRUE LOOP
          newer := it;
          it := older[it];
        END LOOP;
      END IF;
      IF newer <> 0 THEN older[newer] := older[it]; ELSIF it <> 0 THEN newest[step.source] := older[it]; END IF;
    END IF;
    IF it = 0 THEN it := step.place; END IF;
    row_of[step.place] := it;
    CONTINUE WHEN step.is_delete;
    older[it] := newest[step.target];
    IF older[it] <> 0 THEN
      IF xid_of[older[it]] <> step.xid THEN older[older[it]] := 0; END IF;
      IF step.is_insert AND id_of[older[it]] = step.id THEN older[it] := older[older[it]]; END IF;
    END IF;
    newest[step.target] := it;
    xid_of[it] := step.xid;
    id_of[it] := coalesce(step.id, id_of[it]);
    is_fresh[it] := step.is_insert OR step.source <> step.target;
  END LOOP;
  FOREACH it IN ARRAY newest LOOP
    IF it <> 0 THEN is_there[it] := true; END IF;
  END LOOP;
  FOR i IN 1..cardinality(row_of) LOOP
    IF NOT is_there[row_of[i]] THEN row_of[i] := 0; END IF;
  END LOOP;
  RETURN row_of;
END $$;
)sql";

}  // namespace

std::string history_helpers(const std::string& home_schema) {
  return fmt::format(fmt::runtime(helpers),
                     fmt::format("SET search_path = {}, pg_temp", quote_name(home_schema)));
}

}  // namespace redoflow::database
