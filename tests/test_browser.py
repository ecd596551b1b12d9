"""The car tutorial, as its reader goes through it."""

import io
import os
import re

import pytest
from pypdf import PdfReader

from local_galaxy import browser

pytestmark = pytest.mark.galaxy


def test_the_forms_and_the_workflow_give_the_same_score(galaxy, tmp_path):
    if not browser.CHROMIUM:
        assert not os.environ.get("CI"), "CI needs chromium on the PATH"
        pytest.skip("there is no chromium on the PATH")
    with browser.open_browser(galaxy, tmp_path) as session:
        for step in (browser.upload_car_files, browser.run_build, browser.run_train, browser.run_evaluate):
            step(session)
        first_page = PdfReader(io.BytesIO(browser.download_report(session))).pages[0].extract_text()
        workflow_report = browser.run_car_workflow(session).inner_text()
    assert "On 242 test rows" in first_page
    r2_from_forms = float(re.search(r"R²\sis\s(0\.\d+)", first_page)[1])
    assert r2_from_forms > 0.8
    assert float(re.search(r"r2\s+(0\.\d+)", workflow_report)[1]) == pytest.approx(r2_from_forms, abs=5e-4)
