"""The report: one HTML file that works offline."""

from slda_fast._interpret.report.page import write_report

__all__ = ["write_report"]
