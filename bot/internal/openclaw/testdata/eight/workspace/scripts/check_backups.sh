#!/bin/sh
# Prints the last line of each backup's report.
for report in backups/*.txt; do
	echo "$(basename "$report" .txt): $(tail -n 1 "$report")"
done
