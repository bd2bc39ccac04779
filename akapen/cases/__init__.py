"""Cases: reading, checking, splitting and writing them."""

from akapen.cases.case import SPLITS, Case, Split
from akapen.cases.load import load_cases
from akapen.cases.sample import stratified_sample
from akapen.cases.table import read_table, write_table

__all__ = ["SPLITS", "Case", "Split", "load_cases", "read_table", "stratified_sample", "write_table"]
