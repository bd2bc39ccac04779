"""Cases: reading, checking, splitting and writing them."""

from akapen.cases.audit import audit, refuse_leaks
from akapen.cases.case import SPLITS, Case, Split
from akapen.cases.load import load_cases
from akapen.cases.sample import stratified_sample
from akapen.cases.split import split_cases
from akapen.cases.table import read_table, write_table

__all__ = [
    "SPLITS",
    "Case",
    "Split",
    "audit",
    "load_cases",
    "read_table",
    "refuse_leaks",
    "split_cases",
    "stratified_sample",
    "write_table",
]
