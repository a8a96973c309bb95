"""Uses a server that has the table t and the sample s from Python's drivers. usage: drivers.py PORT [DRIVER...]"""

import asyncio
import datetime
import decimal
import sys
import uuid
import zoneinfo

import asyncpg
import pandas
import psycopg
import sqlalchemy

PORT = int(sys.argv[1])
DAY = datetime.date(2024, 1, 2)
VALUES = [
    DAY, datetime.time(3, 4, 5, 6), datetime.datetime(2024, 1, 2, 3, 4, 5, 6), datetime.datetime(2024, 1, 2, 3, tzinfo=zoneinfo.ZoneInfo("Asia/Tokyo")),
    datetime.timedelta(days=-1, seconds=2), decimal.Decimal("1234567890123456.79"), uuid.UUID(int=1), b"\x00\xff", "it's", True, 1 << 40, 0.1,
]


def expect(what: str, got: object, want: object) -> None:
    if got != want:
        sys.exit(f"{what}: got {got!r}, want {want!r}")


def use_sqlalchemy() -> None:
    engine = sqlalchemy.create_engine(f"postgresql+psycopg://postgres@127.0.0.1:{PORT}/postgres", pool_pre_ping=True)
    query = sqlalchemy.text("SELECT shop, count(*), sum(n) AS total FROM s WHERE shop <> :shop GROUP BY 1 ORDER BY 1")
    expect("read_sql", pandas.read_sql(query, engine, params={"shop": "a"}).to_dict("list"), {"shop": ["b", "c"], "count": [100, 100], "total": [14950, 15050]})
    expect("read_sql of text", len(pandas.read_sql("SELECT * FROM t WHERE n < 7", engine)), 7)
    expect("read_sql_table", pandas.read_sql_table("t", engine)["day"].min(), pandas.Timestamp(2024, 1, 1))
    inspector = sqlalchemy.inspect(engine)
    expect("schemas", "public" in inspector.get_schema_names(), True)
    expect("tables", {"s", "t"} <= set(inspector.get_table_names()), True)
    expect("views", inspector.get_view_names(), [])
    expect("a missing table", inspector.has_table("nope"), False)
    metadata = sqlalchemy.MetaData()
    metadata.reflect(engine)
    s = metadata.tables["s"]
    expect("columns", [(c.name, str(c.type)) for c in s.columns][:4], [("shop", "TEXT"), ("n", "BIGINT"), ("x", "DOUBLE PRECISION"), ("day", "DATE")])
    with engine.connect() as connection:
        rows = sqlalchemy.select(s).where(s.c.shop.in_(["a", "b"])).subquery()
        expect("a built query", connection.scalar(sqlalchemy.select(sqlalchemy.func.count()).select_from(rows)), 200)


def use_psycopg() -> None:
    with psycopg.connect(host="127.0.0.1", port=PORT, user="postgres") as db:
        for binary, mark in (False, "%t"), (True, "%b"):
            for value in VALUES:
                expect(f"psycopg's {mark}", db.execute(f"SELECT {mark}", [value], binary=binary).fetchone(), (value,))
                expect(f"psycopg's list as {mark}", db.execute(f"SELECT {mark} = ANY({mark})", [value, [value, value]]).fetchone(), (True,))
        expect("lists", db.execute("SELECT count(*) FROM t WHERE shop = ANY(%s) AND day = ANY(%s) AND n <> ALL(%s)", [["a", "b"], [DAY], [1]]).fetchone(), (19,))
        expect("an empty list", db.execute("SELECT count(*) FROM t WHERE n = ANY(%s)", [[]]).fetchone(), (0,))
        with db.cursor("a name") as cursor:
            cursor.execute("SELECT n FROM t WHERE day >= %s ORDER BY n", [DAY])
            expect("a named cursor", (cursor.fetchmany(2), cursor.scroll(3), cursor.fetchone(), len(list(cursor))), ([(1,), (2,)], None, (6,), 264))
        db.prepared_max = None
        for turn in range(2):
            for n in range(1500) if turn == 0 else (0, 1499):
                expect("a prepared statement", db.execute(f"SELECT {n}", prepare=True).fetchone(), (n,))
        db.rollback()
        expect("after a rollback", db.execute("SELECT 0", prepare=True).fetchone(), (0,))


async def use_asyncpg() -> None:
    async with asyncpg.create_pool(host="127.0.0.1", port=PORT, user="postgres", min_size=1, max_size=1) as pool:
        expect("asyncpg", await pool.fetchval("SELECT count(*) FROM s WHERE shop = $1", "a"), 100)
        query = "SELECT n, x, day FROM t WHERE day = $1 AND n = ANY($2::bigint[]) AND shop = ANY($3::text[]) AND x < $4 AND shop LIKE $5 LIMIT $6"
        expect("asyncpg's parameters", [tuple(row) for row in await pool.fetch(query, DAY, [1, 2], ["b"], 9.5, "_", 5)], [(1, 0.5, DAY)])
        expect("asyncpg's lists", await pool.fetchval("SELECT count(*) FROM t WHERE n = ANY($1) AND shop = ANY($2)", [1, 2, 4], ["b"]), 2)
        async with pool.acquire() as connection, connection.transaction(isolation="repeatable_read", readonly=True):
            expect("asyncpg's cursor", len([row async for row in connection.cursor("SELECT * FROM t", prefetch=7)]), 300)


for name in sys.argv[2:] or ("sqlalchemy", "psycopg", "asyncpg"):
    {"sqlalchemy": use_sqlalchemy, "psycopg": use_psycopg, "asyncpg": lambda: asyncio.run(use_asyncpg())}[name]()
