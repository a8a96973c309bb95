"""Compares generated expressions on PostgreSQL and on Strata, which may refuse one but not answer otherwise.

usage: expressions.py POSTGRES_PORT STRATA_PORT CASES_OF_EACH
"""

import datetime
import decimal
import math
import random
import re
import sys

import psycopg

VALUES = {
    "I": ["0", "1", "2", "3", "7", "(-1)", "(-7)", "12", "NULL::int"],
    "B": ["5::bigint", "(-9)::bigint", "3000000000"],
    "N": ["2.5", "0.5", "(-2.5)", "1.005", "3.50", "0.0", "100.0", "NULL::numeric"],
    "F": ["2.5::float8", "0.5::float8", "(-3.5)::float8", "0::float8", "1e20::float8", "0.1::float8", "100::float8"],
    "T": ["'Male'", "''", "' a b '", "'é_x%'", "'a,b,,c'", r"'a\b'", "'aXbXc'", "'12'", r"E'a\nb'", "NULL::text"],
    "S": ["'a'", "','", "''", "'X'", "' '", "'ab'"],
    "P": ["'M%'", "'%'", "'_a%'", "'(M|a)%'", "'a.b'", r"'%\_%'", "'[a-c]%'", "'%b*'", "'a%b'", r"'a\\b'", "'M.*'"],
    "R": ["'a'", "'^M'", "'[a-c]+'", "'(a).(b)'", r"'\d'", "'X|,'", "'a.b'", "'A'", "''", r"'\ya'", r"'\bb'"],
    "D": ["DATE '2024-01-31'", "DATE '2023-12-31'", "DATE '2024-02-29'", "DATE '2021-01-03'", "DATE '2000-06-15'"],
    "M": ["TIMESTAMP '2024-03-10 01:02:03.5'", "TIMESTAMP '2023-12-31 23:59:59'", "TIMESTAMP '2021-01-03 00:00:00'"],
    "Z": ["TIMESTAMPTZ '2024-03-31 00:30:00+00'", "TIMESTAMPTZ '2023-12-31 23:59:59-05'"],
    "V": ["INTERVAL '1 month'", "INTERVAL '36 hours'", "INTERVAL '1 year 2 days'", "INTERVAL '-90 minutes'", "INTERVAL '1.5 days'"],
    "U": ["'year'", "'quarter'", "'month'", "'week'", "'day'", "'hour'", "'minute'", "'second'", "'decade'", "'century'", "'millennium'"],
    "E": "year month day dow isodow doy week isoyear quarter hour minute second epoch milliseconds microseconds decade century".split(),
    "A": ["ARRAY[1, 2, 3]", "ARRAY[2, NULL]", "ARRAY[]::int[]", "NULL::int[]"],
    "L": ["true", "false", "NULL::bool"],
    "J": ["""'{"a": 1, "X": [1, "x"], "ab": null}'::json""", """'[1, "a", 3]'::json"""],
}
FORMS = r"""
@I + @I; @I / @I; @I % @I; @B / @I; @I ^ @I; @N / @I; @I / @N; @N % @N; @N * @N; @F / @F; @N / @N; - 2 ^ 2; 2 ^ 3 ^ 2; @I & @I; @I | @I; @I << 2; @I >> 1; ~ @I; @I # @I
@N::int; @F::int; @F::bigint; @N::text; @F::text; @I::bool; @L::int; @L::text; @T::int; @F::numeric; @N::numeric(4, 1); 0.1::float; 16777217::float; 0.1::real; 1.23456::decimal
CAST(1.23456 AS decimal); CAST(16777217 AS float); @T::varchar(2); @T::char(2); '1.5'::int; 'yes'::bool; 1e3; 1e3 / 7; 0x10; 1_000; B'101'::text; 'a'::bytea; U&'\0041'; E'\x41\101\u0041'; $$a'b$$; numeric '1.23456'
round(@N); round(@F); round(@N, @I); trunc(@N); trunc(@N, @I); ceil(@N); floor(@F); abs(@N); sign(@N); mod(@I, @I); power(@N, @I); sqrt(@F); cbrt(@F); exp(@I); ln(@N); log(@F); log(2, @N); log10(@N)
div(@I, @I); gcd(@I, @I); lcm(@I, @I); degrees(@F); atan2(@F, @F); greatest(@I, @I); least(@T, @T); nullif(@I, @I); coalesce(@N, @I); width_bucket(@F, 0, 10, 5); factorial(@I); to_hex(@I)
@T || @T; @T || @I; @T || @L; @T || @F; concat(@T, @I, @T); concat(@L); concat_ws(@S, @T, @T); length(@T); char_length(@T); octet_length(@T); bit_length(@T); upper(@S); lower(@S); initcap(@T); reverse(@T); ascii(@T); chr(@I + 64); md5(@T)
substr(@T, @I); substr(@T, @I, @I); substring(@T FROM @I FOR @I); substring(@T FROM @I); substring(@T FOR @I); substring(@T FROM @R); left(@T, @I); right(@T, @I); lpad(@T, @I, @S); rpad(@T, @I, @S); lpad(@T, @I); repeat(@T, @I)
trim(@T); trim(BOTH @S FROM @T); ltrim(@T, @S); rtrim(@T); btrim(@T, @S); replace(@T, @S, @S); translate(@T, @S, @S); split_part(@T, @S, @I); strpos(@T, @S); position(@S IN @T); starts_with(@T, @S); overlay(@T PLACING @S FROM 2)
format('%s-%s', @T, @I); quote_literal(@T); quote_ident(@T); string_to_array(@T, @S); array_to_string(@A, @S); encode(@T::bytea, 'hex'); sha256('a'); pg_typeof(@I)::text
@T LIKE @P; @T NOT LIKE @P; @T ILIKE @P; @T LIKE @P ESCAPE '#'; @T SIMILAR TO @P; @T NOT SIMILAR TO @P; @T SIMILAR TO @P ESCAPE '#'; @T LIKE ANY (ARRAY[@P, @P]); @T ~ @R; @T !~ @R; @T ~* @R; @T !~* @R
regexp_replace(@T, @R, @S); regexp_replace(@T, @R, @S, 'g'); regexp_replace(@T, '(a)', '\1\&'); regexp_replace(@T, @R, @S, 'i'); regexp_match(@T, @R); regexp_matches(@T, @R); regexp_split_to_array(@T, @R); regexp_like(@T, @R)
@T < @T; @T = @T; @I = @N; @I BETWEEN @I AND @I; @I BETWEEN SYMMETRIC @I AND @I; @I IN (@I, @I); @I NOT IN (@I, @I); @I IS DISTINCT FROM @I; @L AND @L; @L OR @L; @L IS NOT TRUE; @L IS UNKNOWN; (@I, @I) < (@I, @I); (@I, @I) = (@I, @I); (@I, @I) IS NULL; (@I, @I) IS NOT NULL
@I = ANY (@A); @I <> ALL (@A); @I = ANY ('{1,2}'); (@A)[@I]; (@A)[@I:@I]; @A && @A; @A = @A; cardinality(@A); array_length(@A, 1); array_position(@A, @I); array_append(@A, @I); array_upper(@A, 1)
@D + @I; @D - @D; @D + @V; @M - @M; @M + @V; @Z + @V; @Z - @Z; @V * @N; @V / 7; @V + @V; @V < @V; - @V; @M::date; @Z::date; @M::time; @Z::timestamp; @D::text; @M::text; @Z::text; @V::text; @D < @M; @M = @Z; @M::timestamp(0)
date_trunc(@U, @M); date_trunc(@U, @Z); date_trunc(@U, @D); date_trunc('hour', @V); extract(@E FROM @M); extract(@E FROM @D); extract(@E FROM @Z); extract(@E FROM @V); date_part('@E', @M); extract(@E FROM @M) / 7; date_part('@E', @M) / 7
age(@M, @M); age(@D, @D); @M AT TIME ZONE 'Asia/Tokyo'; @Z AT TIME ZONE 'America/New_York'; @Z AT TIME ZONE 'UTC+3'; @Z AT TIME ZONE '+03:00'; @Z AT TIME ZONE 'CET'; timezone('UTC', @Z); to_timestamp(@B); make_date(2024, 2, @I); make_time(1, 2, @F); isfinite(@D)
to_char(@M, 'YYYY-MM-DD'); to_char(@N, '999.9'); to_date('2024-01-02', 'YYYY-MM-DD'); date_bin(@V, @M, @M); justify_hours(@V); (@D, @D) OVERLAPS (@D, @D); '01/02/2024'::date; '24-01-02'::date; '20240102'::date; '2024-01-02 03:04:05+09'::timestamp
TIMESTAMP '2024-01-02 03:04:05+09'; CAST('2024-01-02 03:04:05+09' AS timestamp); '2024-01-02 +09'::date; 'epoch'::timestamp; '1 mon'::interval; 'P1D'::interval; '1:30'::interval; INTERVAL '90' MINUTE; '24:00'::time; TIME '23:00' + @V
@J -> 'X'; @J ->> 'a'; @J ->> 'ab'; @J -> @I; @J ->> @I; json_array_length(@J); json_typeof(@J); to_json(@T); json_build_object('a', @I)
(SELECT sum(x) / 2 FROM (VALUES (@B), (@B)) v(x)); (SELECT s / 2 FROM (SELECT sum(x) s FROM (VALUES (@B), (@B)) v(x)) w); (SELECT count(*) / 2 FROM (VALUES (1), (2), (3)) v(x))
(SELECT avg(x) FROM (VALUES (@I), (@I)) v(x)); (SELECT round(avg(x)) FROM (VALUES (@I), (@I)) v(x)); (SELECT stddev(x) FROM (VALUES (@I), (@I)) v(x)); (SELECT string_agg(x, @S ORDER BY x) FROM (VALUES (@T), (@T)) v(x)); (SELECT array_agg(x ORDER BY x DESC) FROM (VALUES (@I), (@I)) v(x))
(SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY x) FROM (VALUES (@I), (@I), (@I)) v(x)); (SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY x) FROM (VALUES (@N), (@N), (@N)) v(x)); (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY x) FROM (VALUES (@I), (@I)) v(x)); (SELECT mode() WITHIN GROUP (ORDER BY x) FROM (VALUES (@I), (@I)) v(x))
(SELECT corr(x, y) FROM (VALUES (@I, @I), (@I, @I)) v(x, y)); (SELECT regr_slope(x, y) FROM (VALUES (@I, @I), (@I, @I)) v(x, y)); (SELECT bool_and(x) FROM (VALUES (@L), (@L)) v(x)); (SELECT sum(g) FROM generate_series(@I, @I) g); (SELECT count(*) FROM generate_series(@D, @D, INTERVAL '1 month')); (SELECT max(x) FROM unnest(@A) x)
"""


def answer(db: psycopg.Connection, expression: str) -> object:
    try:
        rows = db.execute(f"SELECT {expression}").fetchall()
    except psycopg.Error as refusal:
        if db.closed:
            raise
        return refusal
    return rows[0][0] if len(rows) == 1 else rows


def is_same(ours: object, theirs: object) -> bool:
    numbers = (int, float, decimal.Decimal)
    if isinstance(ours, numbers) and isinstance(theirs, numbers):
        return math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-15)
    if isinstance(ours, datetime.datetime) and isinstance(theirs, datetime.datetime) and not ours.tzinfo:
        return ours == theirs.replace(tzinfo=None)  # There, date_trunc of a date has a time zone.
    return ours == theirs


def main() -> None:
    postgres, strata = (psycopg.connect(host="127.0.0.1", port=port, user="postgres", autocommit=True, prepare_threshold=None) for port in sys.argv[1:3])
    for db in postgres, strata:
        db.execute("SET TIME ZONE 'Europe/Berlin'")
    choices = random.Random(1)
    same, refused, wrong = 0, 0, 0
    for form in re.split(r"; |\n", FORMS.strip()):
        cases = {re.sub(r"@([A-Z])", lambda kind: choices.choice(VALUES[kind[1]]), form) for _ in range(int(sys.argv[3]))}
        for expression in sorted(cases):
            theirs = answer(postgres, expression)
            if isinstance(theirs, psycopg.Error):
                continue
            ours = answer(strata, expression)
            if isinstance(ours, psycopg.Error):
                refused += 1
            elif is_same(ours, theirs):
                same += 1
            else:
                wrong += 1
                print(f"{form}\t{expression} is {ours!r}, and in PostgreSQL {theirs!r}")
    print(f"{same} the same, {refused} refused, {wrong} different")
    sys.exit(wrong > 0 or refused > same / 5)


main()
