"""How an analyst would count assets by country or software. It reads only what it needs."""

import sys

import pandas

file, field = sys.argv[1:]
if field == "software":
    cells = pandas.read_csv(file, usecols=["software"], keep_default_na=False).software
    distinct = cells.value_counts().reset_index()
    items = distinct.assign(software=distinct.software.str.split(", ")).explode("software")
    print(items.groupby("software")["count"].sum().to_json())
else:
    assets = pandas.read_csv(file, usecols=["port", "title", "country"])
    is_admin = assets.title.str.contains("admin", case=False, regex=False, na=False)
    print(assets[(assets.port == 8443) | is_admin].groupby("country").size().to_json())
