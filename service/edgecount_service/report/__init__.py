"""A result as one self-contained HTML page."""

from edgecount_service.report.page import render_report

__all__ = ["render_report"]
