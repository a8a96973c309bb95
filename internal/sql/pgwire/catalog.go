//go:build cgo

package pgwire

// catalogQueries answers what postgres_fdw and psql ask of PostgreSQL's catalogue. Text has the
// collation C, since it is compared here byte by byte.
var catalogQueries = []struct{ sign, answer string }{
	{"SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = 'public'", "SELECT 1"},
	{"SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname", "SELECT 1 WHERE false"},
	{"format_type(atttypid, atttypmod)", `SELECT table_name, column_name,
		` + postgresTypes + `,
		false, NULL::VARCHAR, NULL::VARCHAR, if(data_type = 'VARCHAR', 'C', NULL), if(data_type = 'VARCHAR', 'pg_catalog', NULL)
		FROM information_schema.columns WHERE table_schema = 'main' ORDER BY table_name, ordinal_position`},
	{"SELECT pg_catalog.pg_relation_size(", "SELECT 1000"},
	{"SELECT reltuples, relkind FROM pg_catalog.pg_class", "SELECT -1, 'v'"},
	{"pg_catalog.pg_get_userbyid(c.relowner)", `SELECT 'public' AS "Schema", table_name AS "Name", 'table' AS "Type", 'strata' AS "Owner"
		FROM information_schema.tables WHERE table_schema = 'main' ORDER BY 2`},
}

// postgresTypes gives the type of PostgreSQL that reads the text of each of DuckDB's.
const postgresTypes = `CASE
	WHEN regexp_matches(data_type, '^(STRUCT|MAP|JSON)|\]$') THEN 'json'
	WHEN data_type IN ('TINYINT', 'UTINYINT', 'SMALLINT') THEN 'smallint'
	WHEN data_type IN ('USMALLINT', 'INTEGER') THEN 'integer'
	WHEN data_type IN ('UINTEGER', 'BIGINT') THEN 'bigint'
	WHEN data_type IN ('UBIGINT', 'HUGEINT') THEN 'numeric'
	WHEN starts_with(data_type, 'DECIMAL') THEN replace(data_type, 'DECIMAL', 'numeric')
	WHEN data_type = 'FLOAT' THEN 'real'
	WHEN data_type = 'DOUBLE' THEN 'double precision'
	WHEN data_type = 'BLOB' THEN 'bytea'
	WHEN data_type IN ('TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ_NS') THEN 'timestamptz'
	WHEN starts_with(data_type, 'TIMESTAMP') THEN 'timestamp'
	WHEN data_type IN ('TIME', 'TIME_NS') THEN 'time'
	WHEN data_type IN ('BOOLEAN', 'DATE', 'UUID', 'INTERVAL') THEN lower(data_type)
	ELSE 'text' END`
