"""Writes rosters, and reads them back as plain values."""

import csv
import io

import openpyxl

import vdp_chain as vdp
from vdp_chain.demo.run import EXAMPLE
from vdp_chain.protocol.identity.attributes import value_json

EXAMPLE_ROWS = list(csv.reader(io.StringIO((EXAMPLE / "roster.csv").read_text())))


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def schema_of(**attributes):
    return vdp.Schema(name="Test", attributes=attributes)


def values_in(path, schema):
    """For each id, the person's values."""
    return {
        person.id: list(map(value_json, schema.decode(person.codes).values()))
        for person in vdp.read_roster(path, schema)
    }
