"""Writes the files in this folder with the tools that people use.

It needs pandas, pyarrow, polars, DuckDB, openpyxl and LibreOffice, and is run in this folder.
"""

import datetime as dt
import subprocess
import uuid
import zipfile
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = range(24)
KINDS = ["ant", "bee", "fly"]


def plain() -> pa.Table:
    """Returns the table that most of the files hold."""
    colours = ["red", "dark, blue", None, "red", "grün"]
    return pa.table(
        {
            "id": [100 + i * i for i in ROWS],
            "size": [round(i % 3 + i * i % 11 / 7, 3) for i in ROWS],
            "legs": [i * 5 % 7 for i in ROWS],
            "colour": pa.array([colours[i % 5] for i in ROWS]).dictionary_encode(),
            "day": [dt.date(2024, 1, 30) + dt.timedelta(i * 5 % 24) for i in ROWS],
            "price": pa.array(
                [Decimal(i * 37 % 23 - 9) / 20 for i in ROWS], pa.decimal128(20, 2)
            ),
            "kind": [KINDS[i % 3] for i in ROWS],
        }
    )


def write_parquet(table: pa.Table) -> None:
    frame = table.to_pandas()
    frame.to_csv("plain.csv", index=False)
    frame.set_index("id").to_parquet("pandas.parquet")
    pl.from_arrow(table).write_parquet("polars.parquet", row_group_size=10)
    duckdb.from_arrow(table).write_parquet("duckdb.parquet", compression="lz4")
    options = {"store_schema": False, "write_statistics": False}
    pq.write_table(
        table, "gzip.parquet", compression="gzip", data_page_version="2.0", **options
    )

    moment = dt.datetime(2024, 2, 29, 12, 30, 1, 500000)
    vector = pa.list_(pa.float32())
    kinds = {
        "big": pa.array([2**64 - 1, 5], pa.uint64()),
        "half": pa.array(np.array([0.5, -2], np.float16)),
        "cost": pa.array([Decimal("-0.05"), None], pa.decimal128(5, 2)),
        "flag": [True, False],
        "at": pa.array([moment, None], pa.timestamp("ns", "UTC")),
        "clock": [moment.time(), None],
        "key": pa.array([uuid.UUID(int=255).bytes, None], pa.uuid()),
        "land": ["NA", "DE"],
        "place": [{"x": 1.5}, None],
        "v": pa.array([[1, None], None], vector),
        "ragged": pa.array([[1], [1, 2]], vector),
        "picture": [b"\x89PNG", None],
    }
    pq.write_table(pa.table(kinds), "kinds.parquet", **options)

    lists = [[i % 3 + i / 64, i * i % 5 / 4, -i / 8] for i in ROWS]
    frame = pd.DataFrame({"kind": table["kind"], "v": lists})
    frame.to_csv("lists.csv", index=False)
    pl.from_dict(frame.to_dict("list")).write_parquet(
        "lists.parquet", row_group_size=10
    )
    late = pa.table({"v": [[1.0, 2.0]] * 300 + [[1.0]], "x": [0.5] * 301})
    pq.write_table(late, "late.parquet", **options)


def write_special_columns() -> None:
    """Writes vectors in the layout of Spark ML, and decimals that take 256 bits."""
    vector = pa.struct(
        {
            "type": pa.int8(),
            "size": pa.int32(),
            "indices": pa.list_(pa.int32()),
            "values": pa.list_(pa.float64()),
        }
    )
    dense = [{"type": 1, "values": values} for values in ([0, 0], [3, 4])]
    sparse = {"type": 0, "size": 2, "indices": [1, 0], "values": [3, 4]}
    columns = {
        "dense": pa.array(dense, vector),
        "mixed": pa.array([dense[0], sparse], vector),
        "long": pa.array([Decimal("-0.25"), Decimal("300.5")], pa.decimal256(60, 45)),
    }
    pq.write_table(pa.table(columns), "special.parquet", store_schema=False)


def write_workbooks(table: pa.Table) -> None:
    """Puts a cover before the table, a title above it, a gap in it and totals below it."""
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active.append(["Insects that were caught"])
    sheet = book.create_sheet("Catch")
    rows = [list(row.values()) for row in table.to_pylist()]
    totals = [
        sum(row[at] for row in rows) if at in (1, 2, 5) else None for at in range(1, 7)
    ]
    for row in [["Spring 2024"], [], table.column_names, *rows[:9], [], *rows[9:]]:
        sheet.append(row)
    sheet.append(["Total", *totals])
    other = book.create_sheet("Other")
    for row in [
        ["x", "at", "note"],
        [1.234, dt.time(7, 5), 'a "b",\nc'],
        [100, dt.time(18)],
    ]:
        other.append(row)
    book.save("book.xlsx")
    for ending in ["ods", "xls"]:
        subprocess.run(
            ["soffice", "--headless", "--convert-to", ending, "book.xlsx"], check=True
        )


def write_escapes() -> None:
    """Writes texts as Excel escapes them, which openpyxl stores as they are given."""
    book = openpyxl.Workbook()
    texts = ["a_x0001_b", "_x005F_x0001_", "_xD83D__xDCF7_", "_x00ZZ_"]
    for row in [["x", "text"], *enumerate(texts)]:
        book.active.append(row)
    book.save("escapes.xlsx")


def write_vast() -> None:
    """Writes small files whose cells take gigabytes."""
    nulls = pa.table({"x": pa.nulls(2**26, pa.int8())})
    with pq.ParquetWriter(
        "vast.parquet", nulls.schema, max_rows_per_page=2**26
    ) as writer:
        for _ in range(8):
            writer.write_table(nulls, row_group_size=2**26)
    rows = (
        '<table:table-row table:number-rows-repeated="900000">'
        '<table:table-cell table:number-columns-repeated="100" office:value="1"/>'
        "</table:table-row></table:table>"
    )
    with zipfile.ZipFile("book.ods") as book:
        parts = {
            name: book.read(name) for name in ["mimetype", "META-INF/manifest.xml"]
        }
        parts["content.xml"] = book.read("content.xml").replace(
            b"</table:table>", rows.encode()
        )
    with zipfile.ZipFile("vast.ods", "w", zipfile.ZIP_DEFLATED) as vast:
        for name, part in parts.items():
            vast.writestr(name, part)


if __name__ == "__main__":
    write_parquet(plain())
    write_special_columns()
    write_workbooks(plain())
    write_escapes()
    write_vast()
