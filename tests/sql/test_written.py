# ruff: noqa: E501 (a case is one line)
"""The statement that is sent. For Oracle and SQL Server, this is all that is tested."""

import pytest
import sqlglot

from garim.sources.databases.drivers import statement
from garim.sql.dialects import BY_BACKEND


def text(plan):
    return "".join(piece if isinstance(piece, str) else "?" for piece in plan.pieces)


# fmt: off
CASES = [
    ("mssql", "select top 5 grade from customer with (nolock) where name = N'김' order by id desc",
     "SELECT TOP (5) garim_t1.[grade] AS garim_c0 FROM [app].[customer] garim_t1 WHERE (garim_t1.[name] IN (?)) ORDER BY garim_t1.[id] DESC"),
    ("mssql", "select convert(varchar(10), dateadd(day, -1, signed), 120), N'가' from contract order by 1 offset 2 rows fetch next 3 rows only",
     "SELECT CONVERT(varchar ( 10 ), dateadd(day, - 1, garim_t1.[signed]), 120) AS garim_c0, N'가' AS garim_c1 FROM [app].[contract] garim_t1 ORDER BY 1 OFFSET 2 ROWS FETCH NEXT 3 ROWS ONLY"),
    ("mssql", "select x from contract outer apply (select premium x) z",
     "SELECT garim_t2.garim_c0 AS garim_c0 FROM [app].[contract] garim_t1 OUTER APPLY (SELECT garim_t1.[premium] AS garim_c0) garim_t2"),
    ("oracle", "select nvl(grade, '-') from customer c, contract k where c.id = k.customer_id(+) and rownum <= 3 and signed > date '2020-01-01'",
     "SELECT nvl(garim_t1.\"GRADE\", '-') AS garim_c0 FROM \"APP\".\"CUSTOMER\" garim_t1, \"APP\".\"CONTRACT\" garim_t2 WHERE garim_t1.\"ID\" = garim_t2.\"CUSTOMER_ID\" (+) AND ROWNUM <= 3 AND garim_t2.\"SIGNED\" > date '2020-01-01'"),
    ("oracle", "select id from contract minus select 1 from dual fetch first 2 rows only",
     "SELECT garim_t1.\"ID\" AS garim_c0 FROM \"APP\".\"CONTRACT\" garim_t1 MINUS SELECT 1 AS garim_c0 FROM (SELECT 1 AS one FROM DUAL) garim_t2 OFFSET 0 ROWS FETCH NEXT 2 ROWS ONLY"),
    ("mysql", "select 'a\\\\''b' /*! , phone */ from customer where phone = 10",
     "SELECT 'a\\\\''b' AS garim_t2_0 FROM `app`.`customer` garim_t1 WHERE (garim_t1.`phone` = CONCAT(10))"),
    ("sqlite", "select cast(premium as numeric), - -1 from contract -- , phone",
     "SELECT CAST(garim_t1.`premium` AS numeric) AS garim_c0, - - 1 AS garim_c1 FROM `app`.`contract` garim_t1"),
]
# fmt: on


@pytest.mark.parametrize(("engine", "sql", "expected"), CASES)
def test_the_statement_is_written_anew_with_every_name_pinned(plan, engine, sql, expected):
    assert text(plan(sql, engine)) == expected


@pytest.mark.parametrize("engine", ["mssql", "oracle"])
def test_a_scoped_statement_is_valid_in_its_dialect(plan, engine):
    sql = (
        "with t as (select id, phone from customer) select count(*), max(phone) from t group by id"
    )
    written = text(plan(sql, engine, row_scope={"customer": "ref = :user"}))
    tree = sqlglot.parse_one(written, read=BY_BACKEND[engine].name)
    assert tree.find(sqlglot.exp.EQ).this.name.lower() == "ref"


def test_sql_server_binds_through_a_procedure_and_never_pastes():
    sql, values = statement(["SELECT '%s' WHERE a = ", 0], ["x'y"], BY_BACKEND["mssql"])
    assert sql == "EXEC sp_executesql %s, %s, %s"
    assert values == ("SELECT '%s' WHERE a = @p0", "@p0 nvarchar(4000)", "x'y")


def test_the_audit_text_keeps_the_shape_and_loses_the_values(plan):
    sql = """select id as "김하늘", to_char(birth, '%Y') from customer -- 김하늘
        where (name = '김하늘' or phone = 1234 or ref = 1073918264) and id = 7 limit 5"""
    assert plan(sql).redacted == (
        """select id as _1, to_char(birth, '%Y') from customer """
        "where (name = '?' or phone = 0 or ref = 0) and id = 7 limit 5"
    )
