#!/bin/sh
# Prints the power used between the last two readings.
awk -F, '{ before = now; now = $2 } END { print "This week: " now - before " kWh" }' logs/meter.csv
