from pathlib import Path

from akapen.onboarding.reference import reference
from akapen.settings import Model, Settings


def test_the_settings_page_has_not_drifted():
    page = (Path(__file__).parents[3] / "docs" / "settings.md").read_text(encoding="utf-8")
    assert page == reference(), "run: python -m akapen.onboarding.reference > docs/settings.md"
    assert all(f"| `{key}` |" in page for key in [*Settings.model_fields, *Model.model_fields])
