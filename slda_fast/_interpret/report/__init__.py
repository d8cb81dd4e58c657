"""The report: one HTML file that works offline."""

from slda_fast._interpret.report.page import write_report
from slda_fast._interpret.report.render import write_page

__all__ = ["write_page", "write_report"]
