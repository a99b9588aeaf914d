"""A scoreboard of many bundles: a block of a Markdown page, a JSON file and figures."""
