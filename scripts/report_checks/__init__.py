"""The checks that report_page.py runs, and what they share."""
