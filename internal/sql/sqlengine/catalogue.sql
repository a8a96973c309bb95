-- PostgreSQL's catalogue, as far as clients read it. The tables "columns_" and "inputs_" are
-- replaced whenever an input is. Helpers end their names in _, so that no query's name is taken for them.
CREATE SCHEMA strata_catalog;
USE strata_catalog;

CREATE TABLE columns_ (table_ TEXT, name_ TEXT, place_ SMALLINT, type_ TEXT, estimates_ BOOLEAN, comment_ TEXT);
CREATE TABLE inputs_ (name TEXT, source TEXT, written TIMESTAMPTZ, loaded TIMESTAMPTZ, problem TEXT);
CREATE VIEW strata_inputs AS SELECT name, source, written, loaded, now() - written AS age, problem FROM strata_catalog.inputs_;

-- The last column matches the types of DuckDB whose text the type reads.
CREATE TABLE types_ AS FROM (VALUES
  (16, 1000, 'bool', 'boolean', 1, 'B', 'BOOLEAN'), (17, 1001, 'bytea', 'bytea', -1, 'U', 'BLOB'),
  (18, 1002, 'char', '"char"', 1, 'Z', ''), (19, 1003, 'name', 'name', 64, 'S', ''), (26, 1028, 'oid', 'oid', 4, 'N', ''),
  (20, 1016, 'int8', 'bigint', 8, 'N', 'BIGINT|UINTEGER'), (21, 1005, 'int2', 'smallint', 2, 'N', 'U?TINYINT|SMALLINT'),
  (23, 1007, 'int4', 'integer', 4, 'N', 'INTEGER|USMALLINT'), (25, 1009, 'text', 'text', -1, 'S', ''),
  (114, 199, 'json', 'json', -1, 'U', '(STRUCT|MAP|JSON).*|.*\]'), (700, 1021, 'float4', 'real', 4, 'N', 'FLOAT'),
  (701, 1022, 'float8', 'double precision', 8, 'N', 'DOUBLE'), (1043, 1015, 'varchar', 'character varying', -1, 'S', ''),
  (1082, 1182, 'date', 'date', 4, 'D', 'DATE'), (1083, 1183, 'time', 'time without time zone', 8, 'D', 'TIME(_NS)?'),
  (1114, 1115, 'timestamp', 'timestamp without time zone', 8, 'D', 'TIMESTAMP(_[MN]?S)?'),
  (1184, 1185, 'timestamptz', 'timestamp with time zone', 8, 'D', 'TIMESTAMP WITH TIME ZONE|TIMESTAMPTZ_NS'),
  (1186, 1187, 'interval', 'interval', 16, 'T', 'INTERVAL'), (1700, 1231, 'numeric', 'numeric', -1, 'N', 'UBIGINT|U?HUGEINT|DECIMAL[^\]]*'),
  (2950, 2951, 'uuid', 'uuid', 16, 'U', 'UUID')
) v(oid_, array_, name_, spelling_, length_, category_, matches_);

CREATE MACRO oid_of_(name) AS (16384 + hash(name) % 2000000000)::BIGINT;
CREATE VIEW attributes_ AS
  SELECT c.*, strata_catalog.oid_of_(table_) AS relation_, coalesce(oid_, 25)::BIGINT AS typeoid_, coalesce(length_, -1) AS length_,
    coalesce(t.name_, 'text') AS typename_, coalesce(spelling_, 'text') AS spelling_,
    try_cast(regexp_extract(type_, '^DECIMAL\((\d+),\d+\)$', 1) AS INTEGER) AS precision_,
    try_cast(regexp_extract(type_, '^DECIMAL\(\d+,(\d+)\)$', 1) AS INTEGER) AS scale_
  FROM strata_catalog.columns_ c LEFT JOIN strata_catalog.types_ t ON regexp_full_match(type_, matches_);
CREATE VIEW relations_ AS SELECT relation_, table_, estimates_, comment_, count(*) AS width_ FROM strata_catalog.attributes_ GROUP BY ALL;

-- Text has the collation C, 950, since it is compared byte by byte.
CREATE VIEW pg_type AS
  SELECT oid::BIGINT AS oid, typname, 11::BIGINT AS typnamespace, 10::BIGINT AS typowner, typlen::SMALLINT AS typlen, 'b' AS typtype, typcategory,
    ',' AS typdelim, 0::BIGINT AS typrelid, typelem::BIGINT AS typelem, typarray::BIGINT AS typarray, typinput, false AS typnotnull, true AS typisdefined,
    0::BIGINT AS typbasetype, -1 AS typtypmod, 0 AS typndims, if(typcategory = 'S', 950, 0)::BIGINT AS typcollation, NULL::TEXT AS typdefault
  FROM (SELECT oid_, name_, length_, category_, 0, array_, name_ || 'in' FROM strata_catalog.types_
    UNION ALL SELECT array_, '_' || name_, -1, 'A', oid_, 0, 'array_in' FROM strata_catalog.types_) v(oid, typname, typlen, typcategory, typelem, typarray, typinput);
CREATE VIEW pg_class AS
  SELECT relation_ AS oid, table_ AS relname, 2200::BIGINT AS relnamespace, 0::BIGINT AS reltype, 0::BIGINT AS reloftype, 10::BIGINT AS relowner,
    0::BIGINT AS relam, 0::BIGINT AS reltablespace, 0 AS relpages, -1::FLOAT AS reltuples, 0::BIGINT AS reltoastrelid, false AS relhasindex,
    'p' AS relpersistence, 'r' AS relkind, width_::SMALLINT AS relnatts, 0::SMALLINT AS relchecks, false AS relhasrules, false AS relhastriggers,
    false AS relhassubclass, false AS relrowsecurity, false AS relforcerowsecurity, 'd' AS relreplident, false AS relispartition,
    NULL::TEXT[] AS relacl, NULL::TEXT[] AS reloptions, NULL::TEXT AS relpartbound
  FROM strata_catalog.relations_;
CREATE VIEW pg_class_without_estimates AS FROM strata_catalog.pg_class WHERE oid IN (SELECT relation_ FROM strata_catalog.relations_ WHERE NOT estimates_);
CREATE VIEW pg_attribute AS
  SELECT relation_ AS attrelid, name_ AS attname, typeoid_ AS atttypid, -1 AS attstattarget, length_::SMALLINT AS attlen, place_ AS attnum, 0 AS attndims,
    coalesce(precision_ * 65536 + scale_ + 4, -1) AS atttypmod, 'p' AS attstorage, '' AS attcompression, false AS attnotnull, false AS atthasdef,
    '' AS attidentity, '' AS attgenerated, false AS attisdropped, true AS attislocal, if(typeoid_ = 25, 950, 0)::BIGINT AS attcollation,
    NULL::TEXT[] AS attacl, NULL::TEXT[] AS attoptions, NULL::TEXT[] AS attfdwoptions
  FROM strata_catalog.attributes_;
CREATE VIEW pg_description AS
  SELECT relation_ AS objoid, 1259::BIGINT AS classoid, 0 AS objsubid, comment_ AS description FROM strata_catalog.relations_ WHERE comment_ IS NOT NULL;
CREATE VIEW pg_tables AS
  SELECT 'public' AS schemaname, table_ AS tablename, 'strata' AS tableowner, NULL::TEXT AS tablespace, false AS hasindexes FROM strata_catalog.relations_;
CREATE VIEW pg_namespace AS
  SELECT oid::BIGINT AS oid, nspname, 10::BIGINT AS nspowner, NULL::TEXT[] AS nspacl FROM (VALUES (11, 'pg_catalog'), (2200, 'public'), (13000, 'information_schema')) v(oid, nspname);
CREATE VIEW pg_database AS
  SELECT 1::BIGINT AS oid, 'strata' AS datname, 10::BIGINT AS datdba, 6 AS encoding, 'c' AS datlocprovider, false AS datistemplate, true AS datallowconn,
    -1 AS datconnlimit, 0::BIGINT AS dattablespace, 'C' AS datcollate, 'C' AS datctype, NULL::TEXT AS daticulocale, NULL::TEXT[] AS datacl;
CREATE VIEW pg_roles AS SELECT 10::BIGINT AS oid, 'strata' AS rolname, false AS rolsuper, true AS rolcanlogin;
CREATE VIEW pg_collation AS SELECT 950::BIGINT AS oid, 'C' AS collname, 11::BIGINT AS collnamespace;

CREATE VIEW information_schema_schemata AS SELECT 'strata' AS catalog_name, nspname AS schema_name, 'strata' AS schema_owner FROM strata_catalog.pg_namespace;
CREATE VIEW information_schema_tables AS
  SELECT 'strata' AS table_catalog, 'public' AS table_schema, table_ AS table_name, 'BASE TABLE' AS table_type, 'NO' AS is_insertable_into FROM strata_catalog.relations_;
CREATE VIEW information_schema_columns AS
  SELECT 'strata' AS table_catalog, 'public' AS table_schema, table_ AS table_name, name_ AS column_name, place_::INTEGER AS ordinal_position,
    NULL::TEXT AS column_default, 'YES' AS is_nullable, spelling_ AS data_type, NULL::INTEGER AS character_maximum_length,
    precision_ AS numeric_precision, scale_ AS numeric_scale, 'pg_catalog' AS udt_schema, typename_ AS udt_name
  FROM strata_catalog.attributes_;

-- Of these there is never any.
CREATE TABLE pg_am (oid OID, amname TEXT);
CREATE TABLE pg_attrdef (oid OID, adrelid OID, adnum SMALLINT, adbin TEXT);
CREATE TABLE pg_constraint (oid OID, conname TEXT, connamespace OID, contype TEXT, condeferrable BOOLEAN, condeferred BOOLEAN, convalidated BOOLEAN, conrelid OID,
  contypid OID, conindid OID, conparentid OID, confrelid OID, confupdtype TEXT, confdeltype TEXT, conkey SMALLINT[], confkey SMALLINT[]);
CREATE TABLE pg_enum (oid OID, enumtypid OID, enumsortorder FLOAT, enumlabel TEXT);
CREATE TABLE pg_index (indexrelid OID, indrelid OID, indnatts SMALLINT, indnkeyatts SMALLINT, indisunique BOOLEAN, indnullsnotdistinct BOOLEAN, indisprimary BOOLEAN,
  indisclustered BOOLEAN, indisvalid BOOLEAN, indkey SMALLINT[], indcollation OID[], indclass OID[], indoption SMALLINT[], indexprs TEXT, indpred TEXT);
CREATE TABLE pg_inherits (inhrelid OID, inhparent OID, inhseqno INTEGER, inhdetachpending BOOLEAN);
CREATE TABLE pg_opclass (oid OID, opcname TEXT, opcdefault BOOLEAN);
CREATE TABLE pg_policy (oid OID, polname TEXT, polrelid OID, polcmd TEXT, polpermissive BOOLEAN, polroles OID[], polqual TEXT, polwithcheck TEXT);
CREATE TABLE pg_proc (oid OID, proname TEXT, pronamespace OID, prokind TEXT, prorettype OID, proargtypes OID[], proargnames TEXT[]);
CREATE TABLE pg_publication (oid OID, pubname TEXT, puballtables BOOLEAN);
CREATE TABLE pg_publication_namespace (oid OID, pnpubid OID, pnnspid OID);
CREATE TABLE pg_publication_rel (oid OID, prpubid OID, prrelid OID, prqual TEXT, prattrs SMALLINT[]);
CREATE TABLE pg_range (rngtypid OID, rngsubtype OID, rngmultitypid OID);
CREATE TABLE pg_sequence (seqrelid OID, seqstart BIGINT, seqincrement BIGINT, seqmax BIGINT, seqmin BIGINT, seqcache BIGINT, seqcycle BOOLEAN);
CREATE TABLE pg_statistic_ext (oid OID, stxrelid OID, stxname TEXT, stxnamespace OID, stxstattarget INTEGER, stxkind TEXT[]);
CREATE TABLE pg_tablespace (oid OID, spcname TEXT);
CREATE TABLE pg_views (schemaname TEXT, viewname TEXT, viewowner TEXT, definition TEXT);
CREATE TABLE information_schema_views (table_catalog TEXT, table_schema TEXT, table_name TEXT, view_definition TEXT);

CREATE MACRO version() AS 'PostgreSQL 15.0 (Strata)';
CREATE MACRO current_database() AS 'strata';
CREATE MACRO current_schema() AS 'public';
CREATE MACRO current_schemas(implicit) AS if(implicit, ['pg_catalog', 'public'], ['public']);
CREATE MACRO format_type(type, modifier) AS
  (SELECT spelling_ || if(array_ = type, '[]', '') FROM strata_catalog.types_ WHERE type IN (oid_, array_)) ||
  if(type = 1700 AND modifier >= 4, '(' || ((modifier - 4) // 65536) || ',' || ((modifier - 4) % 65536) || ')', '');
CREATE MACRO to_regtype(type) AS
  coalesce(try_cast(type AS BIGINT), (SELECT oid_::BIGINT FROM strata_catalog.types_ WHERE type::TEXT IN (name_, spelling_)));
CREATE MACRO to_regclass(name) AS coalesce(try_cast(name AS BIGINT), CASE WHEN name::TEXT IN ('pg_class', 'pg_catalog.pg_class') THEN 1259 END,
  (SELECT min(relation_) FROM strata_catalog.relations_ WHERE lower(replace(name::TEXT, '"', '')) IN (lower(table_), 'public.' || lower(table_))));
CREATE MACRO to_regnamespace(name) AS coalesce(try_cast(name AS BIGINT), CASE name::TEXT WHEN 'public' THEN 2200 WHEN 'pg_catalog' THEN 11 END);
CREATE MACRO regtype_name(type) AS strata_catalog.format_type(type, -1);
CREATE MACRO regclass_name(relation) AS (SELECT min(table_) FROM strata_catalog.relations_ WHERE relation_ = relation);
CREATE MACRO regnamespace_name(namespace) AS CASE namespace WHEN 2200 THEN 'public' WHEN 11 THEN 'pg_catalog' END;
CREATE MACRO obj_description(relation, catalogue := NULL) AS (SELECT min(comment_) FROM strata_catalog.relations_ WHERE relation_ = relation);
CREATE MACRO pg_get_userbyid(role) AS 'strata';
CREATE MACRO pg_encoding_to_char(encoding) AS 'UTF8';
CREATE MACRO pg_get_expr(tree, relation, pretty := false) AS NULL::TEXT;
CREATE MACRO pg_get_constraintdef(id, pretty := false) AS NULL::TEXT;
CREATE MACRO pg_get_indexdef(id, place := 0, pretty := false) AS NULL::TEXT;
CREATE MACRO pg_get_serial_sequence(relation, name) AS NULL::TEXT;
CREATE MACRO pg_get_statisticsobjdef_columns(id) AS NULL::TEXT;
CREATE MACRO pg_relation_is_publishable(relation) AS false;
CREATE MACRO pg_relation_size(relation) AS 0::BIGINT;
CREATE MACRO pg_table_size(relation) AS NULL::BIGINT;
CREATE MACRO pg_advisory_unlock_all() AS '';
CREATE MACRO _pg_expandarray(items) AS unnest(list_transform(items, lambda x, n: {x: x, n: n}));
CREATE MACRO array_upper(items, dimension) AS CASE WHEN dimension = 1 THEN nullif(len(items), 0) END;

USE main;
