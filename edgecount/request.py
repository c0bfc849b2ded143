"""All the options of `two_sample_test`."""

from edgecount.options import TestOptions
from edgecount.samples.options import SampleOptions


class TwoSampleOptions(SampleOptions, TestOptions):
    pass
