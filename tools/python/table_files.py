"""Writes the workbook and the Parquet files that the tests of reading tables open."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd

FOLDER = Path(__file__).parents[2] / "packages/tasks/test/fixtures/formats"
FOLDER.mkdir(exist_ok=True)

book = openpyxl.Workbook()
about = book.active
about.title = "About"
for row in [["column", "meaning"], ["port", "where it left from"], ["tonnes", "its load"]]:
    about.append(row)
sailings = book.create_sheet("Sailings")
for row in [
    [None, "Sailings in spring"],
    [],
    [None, "port", "day", "left", "docked", "took", "tonnes", "full"],
    [None, "Tromsø", date(2024, 3, 5), time(15, 36), datetime(2024, 3, 5, 23, 59, 59), timedelta(hours=8), 1.234, True],
    [],
    [None, "007", date(1999, 12, 31), time(0, 5), datetime(2024, 3, 6, 7, 1), timedelta(hours=30.5), "#DIV/0!", False],
    [None, "Bodø", None, None, None, None, "=G4*2", None, None, "ask the harbour"],
]:
    sailings.append(row)
for name in ["North", "South"]:
    sheet = book.create_sheet(name)
    sheet.append(["ship", "crew"])
    sheet.append([name.lower(), 4])
book.create_sheet("Blank")
book.save(FOLDER / "ferries.xlsx")

frame = pd.DataFrame(
    {
        "ticket": pd.array([2**53 + 1, -7, None], dtype="Int64"),
        "fare": [Decimal("12.30"), None, Decimal("-0.05")],
        "share": pd.array([0.1, float("nan"), 1.234], dtype="float32"),
        "deck": pd.Categorical(["upper", None, "lower"]),
        "paid": pd.array([True, None, False], dtype="boolean"),
        "day": [date(2024, 3, 5), None, date(1969, 12, 31)],
        "left": [time(15, 36), None, time(0, 0, 1, 500000)],
        "booked": pd.to_datetime(["2024-03-05 14:30:01.25", None, "2024-07-01 00:00:00.00"]).as_unit("ns"),
        "boarded": pd.to_datetime(["2024-01-05 08:00", None, "2024-07-05 08:00"]).tz_localize("Europe/Oslo"),
        "stops": [[1, 2], None, []],
    },
    index=[7, 3, 5],
)
frame.to_parquet(FOLDER / "tickets.parquet", row_group_size=2, compression={"fare": "zstd", "deck": "gzip", "day": "snappy"})
