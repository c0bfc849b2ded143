"""What an editor shows for the public functions is what they accept."""

import pytest

from edgecount.monitor.options import MonitorKeywords, MonitorOptions
from edgecount.options import TwoSampleKeywords, TwoSampleOptions
from edgecount.power.api import PowerKeywords, SimulationKeywords
from edgecount.power.spec import PowerSpec, SimulationSpec


@pytest.mark.parametrize(
    ("keywords", "model", "shorthand"),
    [
        (TwoSampleKeywords, TwoSampleOptions, {"k", "engine"}),
        (MonitorKeywords, MonitorOptions, set()),
        (PowerKeywords, PowerSpec, set()),
        (SimulationKeywords, SimulationSpec, set()),
    ],
)
def test_typed_keywords_are_the_fields_of_the_model(keywords, model, shorthand):
    assert set(keywords.__annotations__) == set(model.model_fields) | shorthand
