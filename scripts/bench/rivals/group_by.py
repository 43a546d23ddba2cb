"""What an analyst would write to count some assets by country. It reads only what it needs."""

import sys

import pandas

assets = pandas.read_csv(sys.argv[1], usecols=["port", "title", "country"])
wanted = (assets.port == 8443) | assets.title.str.contains("admin", case=False, regex=False)
print(assets[wanted].groupby("country").size().to_json())
