"""The functions that a query may call, and what each does to a protected argument.

None reads a table, runs SQL, sleeps or changes state. Adding one is adding a word.
"""

from enum import Enum, auto

from garim.sql.dialects import Engine


class Effect(Enum):
    TIDY = auto()
    """Trims or case-folds its one argument."""
    JOIN = auto()
    """Joins its arguments."""
    REWRITE = auto()
    """Never fails, and is NULL only for a NULL argument."""
    MIX = auto()
    """Never fails."""
    SLICE = auto()
    """Takes a piece or a measure of its first argument."""
    FORMAT = auto()
    """Never fails on account of its first argument."""
    CONVERT = auto()
    """Reads a date, a number or JSON, and fails on a malformed one."""
    PARSE = auto()
    """Reads text by a format, which could pick out any one digit to fail on."""
    TOTAL = auto()
    """Sums or rounds, and fails only on overflow."""
    BUILD = auto()
    """Makes an array or a row of its arguments."""
    OBJECT = auto()
    """Makes an object of keys and values in turn."""
    SPLIT = auto()
    """Makes an array of the pieces of a string."""
    EXPAND = auto()
    """Returns a row for each element."""
    COUNT = auto()
    EXTREME = auto()
    """Picks a row's value by order."""
    PICK = auto()
    """Picks a row's value by position."""
    FALLBACK = auto()
    """Returns its first argument that is not NULL."""
    MATCH = auto()
    """Tests for a pattern."""
    OTHER = auto()
    """Takes no protected argument, since it can be made to fail on a chosen value."""


E = Effect

_EVERYWHERE = {
    E.TIDY: "lower upper trim ltrim rtrim",
    E.JOIN: "concat",
    E.REWRITE: "replace",
    E.TOTAL: "sum avg round abs floor ceil sign",
    E.COUNT: "count",
    E.EXTREME: "min max",
    E.PICK: "lag lead first_value last_value nth_value",
    E.FALLBACK: "coalesce",
    E.MIX: "row_number rank dense_rank percent_rank cume_dist nullif",
    E.OTHER: "ntile power sqrt exp log sin cos tan asin acos atan",
}
_SPREAD = "stddev stddev_pop stddev_samp variance var_pop var_samp"
_BY_ENGINE: dict[Engine, dict[Effect, str]] = {
    "sqlite": {
        E.JOIN: "concat_ws",
        E.REWRITE: "hex quote instr typeof",
        E.MIX: """group_concat string_agg unicode char date time datetime julianday unixepoch
            strftime timediff iif total ceiling trunc pow mod ln log2 log10 pi random atan2 degrees
            radians avg round floor ceil sign""",
        E.SLICE: "substr substring length octet_length",
        E.FORMAT: "json_valid",
        E.CONVERT: "json json_extract json_type json_array_length json_quote",
        E.BUILD: "json_array json_group_array",
        E.OBJECT: "json_object json_group_object",
        E.EXPAND: "json_each",
        E.FALLBACK: "ifnull",
        E.MATCH: "like glob",
        E.OTHER: "printf format json_tree json_set json_insert json_replace json_remove json_patch",
    },
    "postgres": {
        E.TIDY: "btrim initcap",
        E.JOIN: "concat_ws",
        E.REWRITE: "translate reverse md5 strpos quote_literal quote_ident ascii",
        E.MIX: """string_agg greatest least array_to_string array_length cardinality array_cat
            array_append array_prepend array_position num_nulls num_nonnulls bool_and
            bool_or every json_typeof jsonb_typeof jsonb_pretty json_strip_nulls jsonb_strip_nulls
            now clock_timestamp statement_timestamp transaction_timestamp current_timestamp
            localtimestamp pi random grouping mode percentile_disc percentile_cont""",
        E.SLICE: """substr substring left right split_part length char_length character_length
            octet_length""",
        E.FORMAT: "lpad rpad to_char regexp_replace regexp_substr",
        E.CONVERT: """age date date_part date_trunc timezone
            json_extract_path json_extract_path_text jsonb_extract_path jsonb_extract_path_text
            json_array_length jsonb_array_length""",
        E.TOTAL: f"{_SPREAD} ceiling trunc",
        E.BUILD: """row array array_agg json_agg jsonb_agg json_build_array jsonb_build_array
            to_json to_jsonb row_to_json array_to_json""",
        E.OBJECT: "json_build_object jsonb_build_object json_object_agg jsonb_object_agg",
        E.SPLIT: "string_to_array",
        E.PARSE: "to_date to_timestamp to_number",
        E.EXPAND: """unnest json_each jsonb_each json_each_text jsonb_each_text json_object_keys
            jsonb_object_keys json_array_elements jsonb_array_elements json_array_elements_text
            jsonb_array_elements_text""",
        E.MATCH: "starts_with regexp_like",
        E.OTHER: """generate_series generate_subscripts string_to_table regexp_split_to_table
            regexp_split_to_array regexp_match regexp_matches array_remove
            regexp_count regexp_instr repeat chr format encode
            decode sha256 to_hex mod div pow ln log10 cbrt atan2 degrees radians gcd lcm corr
            width_bucket covar_pop covar_samp regr_slope regr_intercept regr_r2 regr_count bit_and
            bit_or make_date make_time make_timestamp make_timestamptz make_interval date_bin
            justify_days justify_hours justify_interval isfinite jsonb_set jsonb_path_query
            jsonb_path_query_first jsonb_path_query_array jsonb_path_exists""",
    },
    "mysql": {
        E.TIDY: "lcase ucase",
        E.JOIN: "concat_ws",
        E.REWRITE: "reverse md5 sha1 hex instr locate ascii",
        E.MIX: """greatest least find_in_set sha2 time timestamp week weekday weekofyear
            yearweek dayofmonth dayofweek dayofyear dayname monthname hour minute second last_day
            date_format time_format str_to_date timediff
            timestampadd date_add date_sub adddate subdate addtime subtime
            to_days from_days unix_timestamp from_unixtime time_to_sec sec_to_time makedate maketime
            convert_tz now sysdate curdate curtime current_date utc_date
            current_timestamp utc_timestamp pi rand json_valid grouping isnull utc_time
            current_time microsecond to_seconds""",
        E.SLICE: """substr substring mid left right substring_index length char_length
            character_length octet_length""",
        E.FORMAT: "lpad rpad format regexp_replace regexp_substr",
        E.CONVERT: """date year quarter month day datediff timestampdiff json_extract json_unquote
            json_value json_length json_keys json_type""",
        E.TOTAL: f"{_SPREAD} std ceiling truncate median",
        E.BUILD: "json_array json_arrayagg",
        E.OBJECT: "json_object json_objectagg",
        E.PICK: "any_value",
        E.FALLBACK: "ifnull",
        E.MATCH: "regexp_like strcmp json_contains",
        E.OTHER: """repeat space char insert mod pow ln log2 log10 atan2 degrees radians conv
            bit_and bit_or percentile_cont percentile_disc regexp_instr elt field period_add
            period_diff""",
    },
    "tsql": {
        E.JOIN: "concat_ws",
        E.REWRITE: "reverse charindex",
        E.MIX: """string_agg greatest least iif getdate getutcdate sysdatetime sysutcdatetime pi
            rand grouping percentile_cont percentile_disc ascii unicode""",
        E.SLICE: "substring left right len datalength",
        E.FORMAT: "format stuff",
        E.CONVERT: """year month day datepart datename datediff datediff_big datetrunc eomonth
            json_value json_query""",
        E.TOTAL: "ceiling stdev stdevp var varp",
        E.COUNT: "count_big",
        E.FALLBACK: "isnull",
        E.MATCH: "patindex",
        E.OTHER: "dateadd datefromparts replicate space char nchar str square log10 translate",
    },
    "oracle": {
        E.TIDY: "initcap",
        E.REWRITE: "translate instr ascii",
        E.MIX: "listagg greatest least grouping percentile_cont percentile_disc",
        E.SLICE: "substr substrb length lengthb",
        E.FORMAT: "lpad rpad regexp_replace regexp_substr",
        E.CONVERT: "to_char months_between last_day json_value",
        E.PARSE: "to_date to_timestamp to_number",
        E.TOTAL: f"{_SPREAD} trunc median",
        E.FALLBACK: "nvl",
        E.MATCH: "regexp_like",
        E.OTHER: """decode nvl2 add_months next_day numtodsinterval numtoyminterval chr mod ln corr
            regexp_instr regexp_count width_bucket ratio_to_report""",
    },
}

EFFECTS: dict[Engine, dict[str, Effect]] = {
    engine: {
        name: effect
        for table in (_EVERYWHERE, own)
        for effect, names in table.items()
        for name in names.split()
    }
    for engine, own in _BY_ENGINE.items()
}

KEYWORDS = frozenset({
    "coalesce", "nullif", "greatest", "least", "row", "array", "grouping", "trim",
    "current_timestamp", "localtimestamp",
})  # fmt: skip
"""PostgreSQL's grammar knows these itself. Every other call is pinned to `pg_catalog`."""

MYSQL_AGGREGATES = frozenset({
    "count", "sum", "avg", "min", "max", "std", *_SPREAD.split(), "bit_and", "bit_or",
    "json_arrayagg", "json_objectagg", "any_value",
})  # fmt: skip

TAKE_A_UNIT: dict[Engine, tuple[str, ...]] = {
    "mysql": ("timestampdiff", "timestampadd"),
    "tsql": ("dateadd", "datediff", "datediff_big", "datepart", "datename", "datetrunc"),
}
"""The first argument is a bare word such as DAY."""

_PAIR = ("key", "value")
_SQLITE_JSON = (*_PAIR, "type", "atom", "id", "parent", "fullkey", "path")
TABLE_COLUMNS: dict[Engine, dict[str, tuple[str, ...]]] = {
    "sqlite": {"json_each": _SQLITE_JSON, "json_tree": _SQLITE_JSON},
    "postgres": {
        f"{json}_{name}{text}": columns
        for json in ("json", "jsonb")
        for name, columns in (("each", _PAIR), ("array_elements", ("value",)))
        for text in ("", "_text")
    },
}
"""Functions in FROM that name their own columns. Any other has one, named by its alias."""
