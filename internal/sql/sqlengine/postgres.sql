-- Functions that DuckDB has with another meaning than PostgreSQL. A call finds these by their names.
CREATE MACRO strata_catalog.substring(x, start) AS system.main.substring(x, greatest(start, 1) + 0 * start),
  (x, start, count) AS system.main.substring(x, greatest(start, 1) + 0 * start, greatest(count + least(start, 1) - 1, 0) + 0 * count);
CREATE MACRO strata_catalog.split_part(x, separator, place) AS
  CASE WHEN separator = '' AND x IS NOT NULL THEN CASE WHEN abs(place) = 1 THEN x WHEN place <> 0 THEN '' END ELSE system.main.split_part(x, separator, place) END;
CREATE MACRO strata_catalog.string_to_array(x, separator) AS
  CASE WHEN x = '' THEN [] WHEN separator = '' AND x IS NOT NULL THEN [x] ELSE string_split(x, coalesce(separator, '')) END;
CREATE MACRO strata_catalog.array_length(x) AS len(x), (x, dimension) AS nullif(system.main.array_length(x, dimension), 0);
CREATE MACRO strata_catalog.to_hex(x) AS lower(CASE typeof(x) WHEN 'INTEGER' THEN right(hex(x), 8) ELSE hex(x) END);
CREATE MACRO strata_catalog.sha256(x) AS from_hex(system.main.sha256(x));

-- The rewriting calls these.
CREATE MACRO strata_catalog.round_to_even_(x) AS
  CASE WHEN typeof(x) = 'DOUBLE' AND abs(x - trunc(x)) = 0.5 THEN round(x) - round(x) % 2 ELSE round(x) END;
-- Between two decimals lie values with more digits.
CREATE MACRO strata_catalog.continuous_(x) AS x::DOUBLE, (x INTERVAL) AS x, (x TIMESTAMP) AS x, (x TIMESTAMPTZ) AS x;
CREATE MACRO strata_catalog.spelled_(x) AS
  CASE typeof(x) WHEN 'DOUBLE' THEN regexp_replace(x::VARCHAR, '\.0$', '') WHEN 'INTERVAL' THEN replace(x::VARCHAR, 'month', 'mon') ELSE x::VARCHAR END;
CREATE MACRO strata_catalog.lettered_(x) AS CASE typeof(x) WHEN 'BOOLEAN' THEN left(x::VARCHAR, 1) ELSE strata_catalog.spelled_(x) END;
-- There, a dot matches a line end, and \b is a backspace.
CREATE MACRO strata_catalog.pattern_(x) AS '(?s)' || regexp_replace(x, '((?:^|[^\\])(?:\\\\)*)\\b', '\1\\x08', 'g');
