from pathlib import Path

import nbformat
from nbclient import NotebookClient

import akapen


def test_the_notebook_loads_a_run_and_plots_it(desk, monkeypatch):
    akapen.optimize(desk, progress=False)
    monkeypatch.setenv("AKAPEN_PROJECT", str(desk.folder))
    notebook = nbformat.read(Path(__file__).parents[1] / "notebooks/explore_a_run.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in data for data in shown) == 2
